// Python strings from decoded text, which is most of the cost of reading a Text field.
#pragma once

#include <Python.h>
#include "column/column.h"

namespace rowcast::python {

/// Owns a list of str or bytes objects. Needs the GIL, also to be dropped.
class Strings {
 public:
  Strings() = default;
  Strings(Strings&& other) noexcept
      : objects_(std::move(other.objects_)), size_(std::exchange(other.size_, 0)) {}
  ~Strings();

  /// The column's innermost values, which for DType::text are valid UTF-8.
  void append(const ColumnData& column);

  /// Gives the references away.
  void move_to(PyObject** slots);

 private:
  [[nodiscard]] PyObject** objects() const { return reinterpret_cast<PyObject**>(objects_.data()); }

  Buffer objects_;
  size_t size_ = 0;
};

}  // namespace rowcast::python
