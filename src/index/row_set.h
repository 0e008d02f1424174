// The rows that a split takes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rowcast/read.h"

namespace rowcast {

/// Rows are numbered through all of the files. Splits that meet at a fraction never overlap, and
/// leave no row out.
class RowSet {
 public:
  /// The split of rows [begin, end). A `seed` scatters it among them.
  RowSet(uint64_t begin, uint64_t end, std::optional<Split> split, std::optional<uint64_t> seed);

  /// All of its rows lie in [begin, end), and unless it is scattered they fill that.
  [[nodiscard]] uint64_t begin() const { return begin_; }
  [[nodiscard]] uint64_t end() const { return end_; }
  [[nodiscard]] bool is_scattered() const { return seed_.has_value(); }
  [[nodiscard]] uint64_t size() const { return size_; }

  /// A fingerprint of the set, with its rows numbered relative to `from`.
  [[nodiscard]] uint64_t fingerprint(uint64_t from) const;
  /// How many of rows [from, to) it has.
  [[nodiscard]] uint64_t count(uint64_t from, uint64_t to) const;
  /// Which of rows [from, to) it has, counted from `from`.
  void list(uint64_t from, uint64_t to, std::vector<uint16_t>& rows) const;

 private:
  /// Each group of 64 rows is put in a random order, and a split takes a stretch of that order. A
  /// whole group can therefore be counted without shuffling it.
  [[nodiscard]] std::pair<unsigned, unsigned> stretch_of(uint64_t group) const;
  [[nodiscard]] uint64_t mask_of(uint64_t group) const;
  [[nodiscard]] unsigned size_of(uint64_t group) const;

  uint64_t begin_;
  uint64_t end_;
  Split split_;
  std::optional<uint64_t> seed_;
  uint64_t size_;
};

}  // namespace rowcast
