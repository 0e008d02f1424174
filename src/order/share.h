// The blocks that hold some of a set's rows, found without laying out all of the set.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/deal.h"
#include "order/parts.h"
#include "order/row_set.h"

namespace rowcast {

/// Share i has the set's rows [cuts[i], cuts[i + 1]), in file order.
std::vector<Parts> shares_in_order(const Index& index, const RowSet& rows,
                                   std::span<const uint64_t> cuts);

/// Shuffles the units that hold a set's rows, as often as it is asked.
class Shuffler {
 public:
  Shuffler(const Units& units, const RowSet& rows);

  /// In the segments that hold the set's rows.
  [[nodiscard]] uint64_t blocks() const;
  /// As `shares_in_order`, once the units are shuffled.
  std::vector<Parts> shares(std::span<const uint64_t> cuts, const Random& random);

 private:
  /// The units that a segment has rows of. They are numbered in file order.
  struct Span {
    const Index::Segment* segment;
    uint64_t begin;
    uint64_t end;
  };

  template <class Use>
  void visit(uint64_t begin, uint64_t end, Use use);
  /// The rows in all rounds before each, and before the end.
  std::vector<uint64_t> rows_before_rounds(const Deal& deal);
  /// The blocks of the units, in their order.
  Parts blocks_of(std::vector<uint64_t> chosen);

  const Units& units_;
  const RowSet& rows_;
  BlockReader blocks_;
  std::vector<Span> spans_;
  uint64_t count_ = 0;
};

}  // namespace rowcast
