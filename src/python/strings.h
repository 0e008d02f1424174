// Python strings from decoded text, which is most of the cost of reading a Text field.
#pragma once

#include <Python.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "rowcast/schema.h"

namespace rowcast::python {

class StringMaker {
 public:
  /// For DType::text the input must be valid UTF-8, as the decoder has checked.
  StringMaker(DType dtype, size_t count)
      : bytes_(dtype == DType::bytes), recent_(std::min<size_t>(std::bit_ceil(count), 4096)) {}

  /// A new reference. It and `text` must outlive the maker. Throws if Python is out of memory.
  PyObject* make(std::string_view text);

 private:
  PyObject* make_text(std::string_view text);

  struct Recent {
    std::string_view text;
    PyObject* object = nullptr;
  };

  bool bytes_;
  std::vector<Recent> recent_;
  std::vector<uint16_t> units_;
};

}  // namespace rowcast::python
