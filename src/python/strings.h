// Python strings from decoded text, which is most of the cost of reading a Text field.
#pragma once

#include <Python.h>

#include <span>
#include <string_view>

#include "base/buffer.h"
#include "rowcast/schema.h"

namespace rowcast::python {

/// Owns a list of str or bytes objects. Needs the GIL, also to be dropped.
class Strings {
 public:
  Strings() = default;
  Strings(Strings&& other) noexcept
      : objects_(std::move(other.objects_)), size_(std::exchange(other.size_, 0)) {}
  ~Strings();

  /// The texts are the decoder's: in an Arena, and for DType::text valid UTF-8.
  void append(std::span<const std::string_view> texts, DType dtype);

  /// Gives the references away.
  void move_to(PyObject** slots);

 private:
  [[nodiscard]] PyObject** objects() const { return reinterpret_cast<PyObject**>(objects_.data()); }

  Buffer objects_;
  size_t size_ = 0;
};

}  // namespace rowcast::python
