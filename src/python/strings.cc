#include "python/strings.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text_key.h"
#include "decode/cell_list.h"

namespace rowcast::python {
namespace {

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): sizes are passed too.
class StringMaker {
 public:
  StringMaker(DType dtype, size_t count)
      : bytes_(dtype == DType::bytes), recent_(std::min<size_t>(std::bit_ceil(count), 4096)) {}

  /// A new reference, or null with an error set. It and `text` must outlive the maker.
  PyObject* make(std::string_view text) {
    // Short cells are often categories, and sharing their objects saves most of the time and
    // memory.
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
    if (bytes_) return PyBytes_FromStringAndSize(text.data(), size);
    const auto [characters, highest] =
        kernels_ != nullptr ? kernels_->measure(text.data(), text.size()) : TextShape();
    if (characters <= 1 || highest == 0xF0) return PyUnicode_DecodeUTF8(text.data(), size, nullptr);
    // Lead bytes up to C3 are the characters below 256, which Python must store in one byte.
    const Py_UCS4 largest = highest == 0 ? 0x7F : highest == 0x80 ? 0xFF : 0xFFFF;
    PyObject* made = PyUnicode_New(static_cast<Py_ssize_t>(characters), largest);
    if (made == nullptr) return nullptr;
    if (largest == 0x7F) {
      std::memcpy(PyUnicode_1BYTE_DATA(made), text.data(), text.size());
    } else if (largest == 0xFFFF) {
      kernels_->to_utf16(text.data(), PyUnicode_2BYTE_DATA(made), characters);
    } else {
      kernels_->to_utf16(text.data(), room_for(units_, characters), characters);
      std::copy_n(units_.data(), characters, PyUnicode_1BYTE_DATA(made));
    }
    return made;
  }

  bool bytes_;
  const Kernels* kernels_ = active_kernels();
  std::vector<Recent> recent_;
  std::vector<uint16_t> units_;
};
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

}  // namespace

Strings::~Strings() {
  for (size_t i = 0; i < size_; ++i) Py_DECREF(objects()[i]);
}

void Strings::append(const ColumnData& column) {
  const Texts texts = column.leaves().texts();
  if (texts.empty()) return;
  if (const size_t bytes = (size_ + texts.size()) * sizeof(void*); bytes > objects_.capacity())
    objects_.reserve(bytes + size_ * sizeof(void*), size_ * sizeof(void*));
  StringMaker maker(column.leaves().dtype, texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (size_ % 65536 == 65535 && PyErr_CheckSignals() != 0) nanobind::raise_python_error();
    PyObject* made = maker.make(texts[i]);
    if (made == nullptr) nanobind::raise_python_error();
    objects()[size_++] = made;
  }
}

void Strings::move_to(PyObject** slots) { std::copy_n(objects(), std::exchange(size_, 0), slots); }

}  // namespace rowcast::python
