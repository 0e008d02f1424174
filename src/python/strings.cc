#include "python/strings.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/string_table.h"
#include "decode/cell_list.h"

namespace rowcast::python {
namespace {

class StringMaker {
 public:
  StringMaker(DType dtype, size_t count)
      : bytes_(dtype == DType::bytes), recent_(std::min<size_t>(std::bit_ceil(count), 4096)) {}

  /// A new reference, or null with an error set. It and `text` must outlive the maker.
  PyObject* make(std::string_view text) {
    // Short cells are often categories, and sharing their objects saves most of the time and memory.
    constexpr size_t kLongestShared = 48;
    if (text.size() > kLongestShared) return make_new(text);
    const TextKey key(text);
    Recent& recent = recent_[key.hash() & (recent_.size() - 1)];
    if (recent.key == key && recent.object != nullptr &&
        (key.is_whole() || std::memcmp(recent.text, text.data(), text.size()) == 0)) {
      return Py_NewRef(recent.object);
    }
    recent = {key, text.data(), make_new(text)};
    return recent.object;
  }

 private:
  struct Recent {
    TextKey key;
    const char* text = nullptr;
    PyObject* object = nullptr;
  };

  // Python's own decoder starts narrow, and allocates and copies again at each wider character.
  PyObject* make_new(std::string_view text) {
    const auto size = static_cast<Py_ssize_t>(text.size());
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the size is passed.
    if (bytes_) return PyBytes_FromStringAndSize(text.data(), size);
    uint8_t highest = 0;
    for (const char byte : text) highest = std::max(highest, static_cast<uint8_t>(byte));
    if (size <= 1 || highest >= 0xF0 || kernels_ == nullptr)
      return PyUnicode_DecodeUTF8(text.data(), size, nullptr);
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
    if (highest < 0x80) {
      PyObject* made = PyUnicode_New(size, 0x7F);
      if (made != nullptr) std::memcpy(PyUnicode_1BYTE_DATA(made), text.data(), text.size());
      return made;
    }
    uint16_t* units = room_for(units_, text.size());
    const size_t count = kernels_->to_utf16(text.data(), text.size(), units);
    // Lead bytes up to C3 are the characters below 256, which Python must store in one byte.
    const bool narrow = highest <= 0xC3;
    PyObject* made = PyUnicode_New(static_cast<Py_ssize_t>(count), narrow ? 0xFF : 0xFFFF);
    if (made != nullptr && narrow) std::copy_n(units, count, PyUnicode_1BYTE_DATA(made));
    if (made != nullptr && !narrow) std::copy_n(units, count, PyUnicode_2BYTE_DATA(made));
    return made;
  }

  bool bytes_;
  const Kernels* kernels_ = active_kernels();
  std::vector<Recent> recent_;
  std::vector<uint16_t> units_;
};

}  // namespace

Strings::~Strings() {
  for (size_t i = 0; i < size_; ++i) Py_DECREF(objects()[i]);
}

void Strings::append(std::span<const std::string_view> texts, DType dtype) {
  if (texts.empty()) return;
  if (const size_t bytes = (size_ + texts.size()) * sizeof(void*); bytes > objects_.capacity())
    objects_.reserve(bytes + size_ * sizeof(void*), size_ * sizeof(void*));
  StringMaker maker(dtype, texts.size());
  for (const std::string_view text : texts) {
    if (size_ % 65536 == 65535 && PyErr_CheckSignals() != 0) nanobind::raise_python_error();
    PyObject* made = maker.make(text);
    if (made == nullptr) nanobind::raise_python_error();
    objects()[size_++] = made;
  }
}

void Strings::move_to(PyObject** slots) { std::copy_n(objects(), std::exchange(size_, 0), slots); }

}  // namespace rowcast::python
