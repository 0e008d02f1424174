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
  StringTable() { make_slots(16); }

  /// Copies the string if it is new, and returns its number. `hash` must be `fingerprint(text)`.
  uint32_t insert(std::string_view text, uint64_t hash);
  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  [[nodiscard]] size_t size() const { return strings_.size(); }
  std::string_view operator[](size_t number) const { return strings_[number]; }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  struct Slot {
    uint32_t upper_hash = 0;
    uint32_t number = kAbsent;
  };

  /// The slot that holds the string, or else the empty slot where it belongs.
  Slot& slot_of(std::string_view text, uint64_t hash);
  void make_slots(size_t count);

  Buffer memory_;  ///< Backs `slots_`. A Buffer has huge pages, which suit random access.
  std::span<Slot> slots_;
  std::vector<std::string_view> strings_;
  Arena storage_;
};

}  // namespace rowcast
