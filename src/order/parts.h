// Lists of blocks, and what is done to them on the way to an epoch's order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/random.h"
#include "index/index.h"

namespace rowcast {

/// Some rows of a block: `rows` of them after the first `skip`, of those that an Offer has there,
/// or else of its `list`.
struct BlockPart {
  uint64_t offset : 48;
  uint64_t records : 16;  ///< All that the block has.
  uint64_t line : 48;
  uint64_t skip : 16;
  uint64_t first_row : 48;  ///< The block's, among those of all the files.
  uint64_t rows : 16;
  uint64_t notes : 63;  ///< Where the Offer keeps what it needs to list them.
  uint64_t has_unfit : 1;
  uint32_t bytes;
  uint32_t checksum;
  uint32_t file;
  uint32_t list;  ///< 0, or the number from 1 of the Order's list of what a resumed epoch has left.
};

using Parts = PooledVector<BlockPart>;

/// Which blocks move together when an epoch is shuffled.
class Units {
 public:
  /// Those that start in one stretch of `bytes`, or each alone if that is 0. In a compressed file
  /// they are whole spans, unless one of its spans is longer than `longest_span`.
  Units(const Index& index, uint64_t bytes, uint64_t longest_span)
      : index_(index), bytes_(bytes), longest_span_(longest_span) {}

  [[nodiscard]] const Index& index() const { return index_; }
  /// Null unless the file is read by its spans.
  [[nodiscard]] const SeekTable* spans(uint32_t file) const {
    const SeekTable* points = index_.files[file].points.get();
    return points != nullptr && points->longest_span() <= longest_span_ ? points : nullptr;
  }
  /// Otherwise all of the file is one unit, and is read from its start.
  [[nodiscard]] bool seeks(uint32_t file) const { return is_plain(file) || spans(file) != nullptr; }
  [[nodiscard]] bool all_seek() const;
  [[nodiscard]] bool are_blocks(uint32_t file) const { return bytes_ == 0 && is_plain(file); }
  /// The same for the blocks of one unit, and for no others of their file.
  [[nodiscard]] uint64_t key(uint32_t file, uint64_t offset) const {
    if (!is_plain(file)) {
      const SeekTable* points = spans(file);
      offset = points != nullptr ? points->text_before(points->span_at(offset)) : 0;
    }
    return bytes_ == 0 ? offset : offset / bytes_;
  }
  /// Whether two parts are read in one go, if the second follows the first.
  [[nodiscard]] bool share_span(const BlockPart& first, const BlockPart& second) const;

 private:
  [[nodiscard]] bool is_plain(uint32_t file) const { return index_.files[file].layout->seekable; }

  const Index& index_;
  uint64_t bytes_;
  uint64_t longest_span_;
};

/// Divides parts whose rows start at `row`: piece i has rows [cuts[i], cuts[i + 1]).
std::vector<Parts> cut_rows(std::span<const BlockPart> parts, uint64_t row,
                            std::span<const uint64_t> cuts);

void sort_by_place(std::span<BlockPart> parts);

/// Shuffles the units among these parts.
Parts dealt_again(Parts parts, const Units& units, const Random& random);

/// Interleaves files that cannot seek with each other and with the rest. The parts of each must be
/// side by side, and stay in their order.
Parts interleave_streams(Parts parts, const Units& units, Random& random);

}  // namespace rowcast
