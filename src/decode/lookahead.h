// Shuffled records, and the strings of a tensor, are scattered in memory, which defeats the
// hardware prefetcher. So the kernels prefetch the next tile's text while they convert the current
// tile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rowcast {

/// Any address will do: nothing is read.
inline void prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT
}

inline void prefetch_to_write(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);  // NOLINT
}

/// A queue of cache lines to prefetch. They go a few at a time, since a burst would stall the CPU
/// until most had arrived.
struct Lookahead {
  const uintptr_t* next = nullptr;
  const uintptr_t* end = nullptr;
  size_t lines_per_64_cells = 0;

  /// Sets the pace so that what is left is fetched while this many cells are converted.
  void spread_over(size_t cells) {
    lines_per_64_cells = (end - next) * 64 / std::max<size_t>(cells, 1) + 1;
  }
  void fetch(size_t lines) {
    for (; lines != 0 && next != end; --lines) prefetch(*next++);
  }
  [[nodiscard]] size_t lines_for(size_t cells) const {
    return (lines_per_64_cells * cells + 63) / 64;
  }
};

/// Owns the addresses that a Lookahead points to.
class CacheLineList {
 public:
  /// Lists the cache lines of about the first `bytes` of the records, or none if the first two are
  /// adjacent in memory. Valid until the next call.
  Lookahead list(std::span<const std::string_view> records, size_t bytes) {
    if (records.size() < 2 ||
        address_of(records[1]) - address_of(records[0]) <= records[0].size() + 2)
      return {};
    lines_.resize(kMostLines + kStep);
    size_t count = 0;
    for (size_t i = 0, listed = 0; i < records.size() && listed < bytes;
         listed += records[i++].size()) {
      const uintptr_t start = address_of(records[i]);
      const size_t lines = std::min((start % 64 + records[i].size() + 63) / 64, kMostLines - count);
      // Write whole steps, so that the trip count seldom varies and is well predicted.
      for (size_t line = 0; line < lines; line += kStep) {
        for (size_t k = line; k < line + kStep; ++k) lines_[count + k] = start + 64 * k;
      }
      count += lines;
    }
    return {lines_.data(), lines_.data() + count};
  }

 private:
  static constexpr size_t kMostLines = 1024;
  static constexpr size_t kStep = 8;

  static uintptr_t address_of(std::string_view record) {
    return reinterpret_cast<uintptr_t>(record.data());
  }

  std::vector<uintptr_t> lines_;
};

}  // namespace rowcast
