#include "python/strings.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/os.h"
#include "base/text_key.h"
#include "decode/cell_list.h"

namespace rowcast::python {
namespace {

constexpr size_t kLongestShared = 48;
// Once half of these are used, the table starts afresh.
constexpr size_t kMostSlots = size_t{1} << 17;
// Bounds the cost of texts that were crafted to collide.
constexpr size_t kMostProbes = 32;
// The slots of this many texts are prefetched before any is looked at.
constexpr size_t kTextsAtOnce = 64;
constexpr size_t kLargeArray = size_t{256} << 10;
// A flag in a key's low word, above any size that is cached.
constexpr uint64_t kIsBytes = uint64_t{1} << 31;

// The hash is even, so that the first two slots to be tried share a cache line.
uint64_t hash_of(StringMaker::Key key) {
  const __uint128_t product =
      __uint128_t{key.low ^ 0x9AE16A3B2F90404F} * (key.high ^ 0x9E3779B97F4A7C15);
  return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) << 1;
}

// All ones if `holds`, and otherwise zero.
uintptr_t mask_if(bool holds) { return 0 - uintptr_t{holds}; }

}  // namespace

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): sizes are passed too.
// Measures the text first, since Python's own decoder reallocates at each wider character.
PyObject* StringMaker::make_new(std::string_view text, bool is_bytes) {
  const auto checked = [](PyObject* made) {
    if (made == nullptr) nanobind::raise_python_error();
    return made;
  };
  const auto size = static_cast<Py_ssize_t>(text.size());
  if (is_bytes) return checked(PyBytes_FromStringAndSize(text.data(), size));
  const auto [characters, highest] =
      kernels_ != nullptr ? kernels_->measure(text.data(), text.size()) : TextShape();
  if (characters <= 1 || highest == 0xF0)
    return checked(PyUnicode_DecodeUTF8(text.data(), size, nullptr));
  // Lead bytes up to C3 are the characters below 256, which Python must store in one byte.
  const Py_UCS4 largest = highest == 0 ? 0x7F : highest == 0x80 ? 0xFF : 0xFFFF;
  uint16_t* const units = largest == 0xFF ? room_for(units_, characters) : nullptr;
  PyObject* made = checked(PyUnicode_New(static_cast<Py_ssize_t>(characters), largest));
  if (largest == 0x7F) {
    std::memcpy(PyUnicode_1BYTE_DATA(made), text.data(), text.size());
  } else if (largest == 0xFFFF) {
    kernels_->to_utf16(text.data(), PyUnicode_2BYTE_DATA(made), characters);
  } else {
    kernels_->to_utf16(text.data(), units, characters);
    std::copy_n(units, characters, PyUnicode_1BYTE_DATA(made));
  }
  return made;
}

inline PyObject* StringMaker::find_or_make(Key key, uint64_t hash, std::string_view text,
                                           bool is_bytes) {
  const bool is_long = text.size() > TextView::kLongestInline;
  for (size_t probe = 0; probe < kMostProbes; ++probe) {
    Slot& slot = slots_[(hash + probe) & (slots_.size() - 1)];
    if (slot.object == nullptr) {
      slot = {key, nullptr, is_long ? long_texts_.copy(text).data() : nullptr};
      ++used_;
      return slot.object = make_new(text, is_bytes);
    }
    if (slot.key == key && (!is_long || std::memcmp(slot.long_text, text.data(), text.size()) == 0))
      return slot.object;
  }
  return nullptr;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

void StringMaker::make(const Texts& texts, DType dtype, PyObject** out, size_t& made) {
  const bool is_bytes = dtype == DType::bytes;
  std::array<Key, kTextsAtOnce> keys;
  std::array<uint64_t, kTextsAtOnce> hashes;
  std::array<uint8_t, kTextsAtOnce> missed;
  const auto none = reinterpret_cast<uintptr_t>(Py_None);
  for (size_t first = 0; first < texts.size(); first += kTextsAtOnce) {
    if ((made / kTextsAtOnce) % 1024 == 1023 && PyErr_CheckSignals() != 0)
      nanobind::raise_python_error();
    const size_t count = std::min(kTextsAtOnce, texts.size() - first);
    make_room(count);
    const TextView* const views = &texts.views[first];
    const Slot* const slots = slots_.data();
    const size_t last_slot = slots_.size() - 1;
    for (size_t i = 0; i < count; ++i) {
      Key key = std::bit_cast<Key>(views[i]);
      key.low |= is_bytes ? kIsBytes : 0;
      if (views[i].size > TextView::kLongestInline)
        key.high = views[i].size <= kLongestShared ? fingerprint(texts[first + i]) : 0;
      keys[i] = key;
      hashes[i] = hash_of(key);
      __builtin_prefetch(&slots[hashes[i] & last_slot]);
    }
    // Most texts are short, and are in one of their first two slots. This loop finds those, and
    // lists the others, with no branch to mispredict.
    size_t misses = 0;
    for (size_t i = 0; i < count; ++i) {
      const auto object_in = [&](const Slot& slot) {
        const uint64_t difference = (slot.key.low ^ keys[i].low) | (slot.key.high ^ keys[i].high);
        return reinterpret_cast<uintptr_t>(slot.object) & mask_if(difference == 0);
      };
      const Slot* const pair = &slots[hashes[i] & last_slot];
      const uintptr_t found = (object_in(pair[0]) | object_in(pair[1])) &
                              mask_if(views[i].size <= TextView::kLongestInline);
      out[i] = std::bit_cast<PyObject*>(found | (none & mask_if(found == 0)));
      __builtin_prefetch(out[i], 1);
      missed[misses] = i;
      misses += found == 0 ? 1 : 0;
    }
    for (const uint8_t i : std::span(missed).first(misses))
      __builtin_prefetch(&slots[(hashes[i] + 2) & last_slot]);
    for (size_t i = 0; i < count; ++i) Py_INCREF(out[i]);
    made += count;
    for (const uint8_t i : std::span(missed).first(misses)) {
      const std::string_view text = texts[first + i];
      PyObject* shared = text.size() <= kLongestShared
                             ? find_or_make(keys[i], hashes[i], text, is_bytes)
                             : nullptr;
      Py_SETREF(out[i], shared != nullptr ? Py_NewRef(shared) : make_new(text, is_bytes));
    }
    out += count;
  }
}

void StringMaker::make_room(size_t count) {
  if (2 * (used_ + count) <= slots_.size()) return;
  if (slots_.size() == kMostSlots) return forget();
  const size_t size = std::min(std::bit_ceil(4 * (used_ + count)), kMostSlots);
  for (const Slot& slot : std::exchange(slots_, PooledVector<Slot>(size, Slot()))) {
    if (slot.object == nullptr) continue;
    size_t at = hash_of(slot.key);
    while (slots_[at % size].object != nullptr) ++at;
    slots_[at % size] = slot;
  }
}

void StringMaker::forget() {
  constexpr size_t kAhead = 32;
  for (size_t i = 0; i < slots_.size(); ++i) {
    __builtin_prefetch(slots_[(i + kAhead) & (slots_.size() - 1)].object, 1);
    Py_CLEAR(slots_[i].object);
  }
  used_ = 0;
  long_texts_ = {};
}

Strings::~Strings() {
  for (size_t i = 0; i < size_; ++i) Py_DECREF(objects()[i]);
}

void Strings::append(const ColumnData& column, StringMaker& maker) {
  const Texts texts = column.leaves().texts();
  if (texts.empty()) return;
  if (const size_t bytes = (size_ + texts.size()) * sizeof(void*); bytes > objects_.capacity())
    objects_.reserve(bytes + size_ * sizeof(void*), size_ * sizeof(void*));
  maker.make(texts, column.leaves().dtype, objects() + size_, size_);
}

void Strings::move_to(PyObject** slots) {
  // One call is quicker than a fault for each page.
  if (const size_t bytes = size_ * sizeof(void*); bytes >= kLargeArray)
    os::populate(reinterpret_cast<char*>(slots), bytes);
  std::copy_n(objects(), std::exchange(size_, 0), slots);
}

}  // namespace rowcast::python
