// Finds the blocks that hold a range of an offer's rows, without listing the whole epoch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/deal.h"
#include "order/offer.h"

namespace rowcast {

/// Share i has the offer's rows [cuts[i], cuts[i + 1]), in file order.
std::vector<Parts> shares_in_order(Offer& offer, std::span<const uint64_t> cuts);

/// Shuffles the units that hold an offer's rows. It can be reused with other random streams.
class Shuffler {
 public:
  Shuffler(const Units& units, Offer& offer);

  /// The number of blocks in the segments that hold the offer's rows.
  [[nodiscard]] uint64_t blocks() const;
  /// Like `shares_in_order`, but with the units shuffled.
  std::vector<Parts> shares(std::span<const uint64_t> cuts, const Random& random);

 private:
  /// The units [begin, end) that overlap a segment. Units are numbered in file order.
  struct SegmentUnits {
    const Index::Segment* segment;
    uint64_t begin;
    uint64_t end;
  };

  template <class Use>
  void visit(uint64_t begin, uint64_t end, Use use);
  /// The number of rows before each round, and then the total.
  std::vector<uint64_t> rows_before_rounds(const Deal& deal);
  /// The blocks of the units, in their order.
  Parts blocks_of(std::vector<uint64_t> chosen);

  const Units& units_;
  const Offer& offer_;
  OfferReader blocks_;
  std::vector<SegmentUnits> segments_;
  uint64_t count_ = 0;
};

}  // namespace rowcast
