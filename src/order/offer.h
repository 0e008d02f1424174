// The rows that one source offers to an epoch: those of its split, or a sample of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "index/row_set.h"
#include "order/parts.h"

namespace rowcast {

/// A sample takes its share of each stratum's rows at an even pace through the files, so a block's
/// count follows from the rows before it. The rounding phase changes with the epoch, which gives
/// every row a chance and leaves the total the same.
class Offer {
 public:
  /// Throws IndexDamaged.
  Offer(const Index& index, RowSet set, const ReadOptions& options, uint64_t epoch);

  [[nodiscard]] const RowSet& set() const { return set_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  /// The segments that hold the set's rows.
  [[nodiscard]] std::span<const Index::Segment> segments() const { return segments_; }
  [[nodiscard]] uint64_t count(const Index::Segment& segment) const;

  /// Lists the offered records of a part's block, in rising order. A group is listed by its first.
  void list(const BlockPart& part, std::vector<uint16_t>& records) const;
  [[nodiscard]] Marks marks_of(const BlockPart& part) const;
  /// The number of packed rows in the part's whole block.
  [[nodiscard]] size_t packed_rows_of(const BlockPart& part) const;

 private:
  friend class OfferReader;

  struct Stratum {
    uint64_t rows = 0;
    uint64_t drawn = 0;
    uint64_t phase = 0;

    [[nodiscard]] __uint128_t paced(uint64_t row) const { return __uint128_t{row} * drawn + phase; }
  };

  /// The rows of each stratum in the segments before this one, which may be the end.
  [[nodiscard]] std::span<const uint64_t> rows_before(const Index::Segment* segment) const;
  void draw(const BlockPart& part, std::vector<uint16_t>& records) const;

  RowSet set_;
  Marking marking_;
  std::span<const Index::Segment> segments_;
  uint64_t size_;
  uint64_t seed_;
  uint64_t epoch_;
  std::vector<Stratum> strata_;  ///< Empty with no sample.
  std::vector<uint64_t> before_;
  /// For each part that was made: how many rows to draw from each stratum, then its marks, and then
  /// the count of its block's rows if they are packed.
  std::vector<uint64_t> notes_;
};

/// Goes through an offer's blocks, a segment at a time.
class OfferReader {
 public:
  explicit OfferReader(Offer& offer) : offer_(offer) {}

  /// The segment's blocks that overlap the set. Valid until the next call.
  std::span<const IndexBlock> read(const Index::Segment& segment);
  // These two take a reference into the span that `read` returned.
  [[nodiscard]] uint64_t count(const IndexBlock& block) const;
  BlockPart part_of(const IndexBlock& block);

 private:
  friend class Offer;

  std::span<const IndexBlock> read_blocks(const Index::Segment& segment);
  [[nodiscard]] bool has_all_of(uint64_t first_row, uint64_t rows) const;
  /// Appends the block's marks, without the rows that are not in the set.
  void copy_marks(const IndexBlock& block, std::vector<uint64_t>& out);
  /// Adds the block's rows to the count of each stratum.
  void tally(const IndexBlock& block, std::span<uint64_t> counts);

  Offer& offer_;
  BlockReader reader_;
  const Index::Segment* segment_ = nullptr;
  std::span<const IndexBlock> blocks_;
  std::vector<uint16_t> draws_;  ///< The rows to draw, for each block and each stratum.
  std::vector<uint64_t> scratch_;
  std::vector<uint16_t> rows_;
};

}  // namespace rowcast
