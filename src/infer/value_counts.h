// How often each value occurs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_table.h"
#include "column/text.h"

namespace rowcast {

struct VocabularyLimits {
  std::optional<size_t> max_size;
  uint64_t min_count = 1;
};

class ValueCounts {
 public:
  ValueCounts() { make_slots(1024); }

  void add(const Texts& values);
  void merge(const ValueCounts& other);

  /// The values by descending count. Ties are ordered by their bytes.
  [[nodiscard]] std::vector<std::string> most_common(VocabularyLimits limits) const;

 private:
  // A value of up to eight bytes is stored in the slot with its count, so it costs one cache miss.
  struct Slot {
    uint64_t bits;
    uint64_t size : 4;
    uint64_t count : 60;  ///< 0 in a free slot.

    [[nodiscard]] TextKey key() const { return {bits, size}; }
  };

  void add_short(TextKey key, uint64_t hash, uint64_t count);
  void add_long(std::string_view value, uint64_t hash, uint64_t count);
  void make_room(size_t more);
  void make_slots(size_t count);
  /// No value with a lower count is among the most common.
  [[nodiscard]] uint64_t least_count(VocabularyLimits limits) const;

  Buffer memory_;
  std::span<Slot> slots_;
  size_t used_ = 0;
  StringTable long_values_;
  std::vector<uint64_t> long_counts_;
};

}  // namespace rowcast
