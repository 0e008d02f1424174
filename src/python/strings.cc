#include "python/strings.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstring>

#include "base/string_table.h"
#include "decode/cell_list.h"

namespace rowcast::python {

PyObject* StringMaker::make(std::string_view text) {
  // Short cells are often categories, and sharing their objects saves most of the time and memory.
  constexpr size_t kLongestShared = 48;
  Recent* recent =
      text.size() <= kLongestShared ? &recent_[fingerprint(text) & (recent_.size() - 1)] : nullptr;
  if (recent != nullptr && recent->object != nullptr && recent->text == text)
    return Py_NewRef(recent->object);
  PyObject* made =
      bytes_ ? PyBytes_FromStringAndSize(text.data(), static_cast<Py_ssize_t>(text.size()))
             : make_text(text);
  if (made == nullptr) nanobind::raise_python_error();
  if (recent != nullptr) *recent = {text, made};
  return made;
}

// Python's own decoder starts narrow, and allocates and copies again at each wider character.
PyObject* StringMaker::make_text(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  uint8_t highest = 0;
  for (const char byte : text) highest = std::max(highest, static_cast<uint8_t>(byte));
  const Kernels* kernels = active_kernels();
  if (size <= 1 || highest >= 0xF0 || kernels == nullptr) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed.
    return PyUnicode_DecodeUTF8(text.data(), size, nullptr);
  }
  if (highest < 0x80) {
    PyObject* made = PyUnicode_New(size, 0x7F);
    if (made != nullptr) std::memcpy(PyUnicode_1BYTE_DATA(made), text.data(), text.size());
    return made;
  }
  uint16_t* units = room_for(units_, text.size());
  const size_t count = kernels->to_utf16(text.data(), text.size(), units);
  // Lead bytes up to C3 are the characters below 256, which Python must store in one byte.
  const bool narrow = highest <= 0xC3;
  PyObject* made = PyUnicode_New(static_cast<Py_ssize_t>(count), narrow ? 0xFF : 0xFFFF);
  if (made != nullptr && narrow) std::copy_n(units, count, PyUnicode_1BYTE_DATA(made));
  if (made != nullptr && !narrow) std::copy_n(units, count, PyUnicode_2BYTE_DATA(made));
  return made;
}

}  // namespace rowcast::python
