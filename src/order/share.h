// The blocks that hold some of an offer's rows, found without laying out all of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/deal.h"
#include "order/offer.h"

namespace rowcast {

/// Share i has the offer's rows [cuts[i], cuts[i + 1]), in file order.
std::vector<Parts> shares_in_order(Offer& offer, std::span<const uint64_t> cuts);

/// Shuffles the units that hold an offer's rows, as often as it is asked.
class Shuffler {
 public:
  Shuffler(const Units& units, Offer& offer);

  /// In the segments that hold the offer's rows.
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
  const Offer& offer_;
  OfferReader blocks_;
  std::vector<Span> spans_;
  uint64_t count_ = 0;
};

}  // namespace rowcast
