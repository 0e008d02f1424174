// A set of strings that numbers them in order of arrival, for callers that already have the hash.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/text_key.h"

namespace rowcast {

class StringTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  StringTable() { make_slots(16); }

  [[nodiscard]] uint32_t find(std::string_view text, uint64_t hash) const {
    return slots_[slot_of(text, hash)].number;
  }
  /// The string's number, which is `size() - 1` if it is new.
  uint32_t insert(std::string_view text, uint64_t hash);
  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  [[nodiscard]] size_t size() const { return strings_.size(); }
  std::string_view operator[](size_t number) const { return strings_[number]; }

 private:
  // A string of up to eight bytes is whole in its slot, so most look-ups touch one cache line.
  struct Slot {
    uint64_t key = 0;
    uint32_t length = 0;
    uint32_t number = kAbsent;
  };

  static uint64_t key_of(std::string_view text, uint64_t hash) {
    const size_t size = text.size();
    if (size > 8 || size == 0) return hash;
    const auto byte = [&](size_t at) -> uint64_t { return static_cast<uint8_t>(text[at]); };
    if (size < 4) return byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
    uint32_t first = 0;
    uint32_t last = 0;
    __builtin_memcpy(&first, text.data(), 4);
    __builtin_memcpy(&last, text.data() + size - 4, 4);
    return first | uint64_t{last} << 32;
  }

  [[nodiscard]] size_t slot_of(std::string_view text, uint64_t hash) const {
    const uint64_t key = key_of(text, hash);
    const size_t mask = slots_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.number == kAbsent) return at;
      if (slot.key == key && slot.length == text.size() &&
          (text.size() <= 8 || strings_[slot.number] == text)) {
        return at;
      }
    }
  }

  void make_slots(size_t count);
  void place(uint32_t number, uint64_t hash);

  Buffer memory_;  ///< Huge pages, since look-ups go anywhere.
  std::span<Slot> slots_;
  std::vector<std::string_view> strings_;
  Arena storage_;
};

}  // namespace rowcast
