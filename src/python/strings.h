// Python strings from decoded text, which is most of the cost of reading a Text field.
#pragma once

#include <Python.h>

#include <string_view>
#include <vector>

#include "rowcast/schema.h"

namespace rowcast::python {

class StringMaker {
 public:
  /// For DType::text the input must be valid UTF-8, as the decoder has checked.
  explicit StringMaker(DType dtype) : bytes_(dtype == DType::bytes) {}

  /// A new reference. Throws if Python is out of memory.
  PyObject* make(std::string_view text);

 private:
  PyObject* make_text(std::string_view text);

  bool bytes_;
  std::vector<uint16_t> units_;
};

}  // namespace rowcast::python
