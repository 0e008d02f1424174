// Lists of parts of blocks, and the steps that cut, sort and shuffle them into an epoch's order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/random.h"
#include "index/index.h"

namespace rowcast {

/// Some rows of a block. Of the rows that the Offer has there, or that `list` names, it skips
/// `skip` and takes `rows`.
struct BlockPart {
  uint64_t offset : 48;
  uint64_t records : 16;  ///< In the whole block.
  uint64_t line : 48;
  uint64_t skip : 16;
  uint64_t first_row : 48;  ///< The block's, among those of all the files.
  uint64_t rows : 16;
  uint64_t notes : 63;  ///< The offset of its data in Offer::notes_.
  uint64_t has_unreadable : 1;
  uint32_t bytes;
  uint32_t checksum;
  uint32_t file;
  /// In a resumed epoch, 1 + the index of its rows in Order::lists_. Otherwise 0.
  uint32_t list;
};

using Parts = PooledVector<BlockPart>;

/// A *unit* is a run of blocks that move together when an epoch is shuffled.
class Units {
 public:
  /// A unit has the blocks that start in one stretch of `bytes`, or one block if that is 0. A
  /// compressed file's units are whole spans, unless a span is longer than `longest_span`.
  Units(const Index& index, uint64_t bytes, uint64_t longest_span)
      : index_(index), bytes_(bytes), longest_span_(longest_span) {}

  [[nodiscard]] const Index& index() const { return index_; }
  /// Null unless the file is read by its spans.
  [[nodiscard]] const SeekTable* spans(uint32_t file) const {
    const SeekTable* points = index_.files[file].points.get();
    return points != nullptr && points->longest_span() <= longest_span_ ? points : nullptr;
  }
  /// Whether the file can be read from any unit. If not, the whole file is one unit.
  [[nodiscard]] bool seeks(uint32_t file) const { return is_plain(file) || spans(file) != nullptr; }
  [[nodiscard]] bool all_seek() const;
  [[nodiscard]] bool are_blocks(uint32_t file) const { return bytes_ == 0 && is_plain(file); }
  /// A value that the blocks of one unit share, and no other block of their file has.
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

/// Interleaves the files that cannot seek with each other and with the rest. Each such file's parts
/// must be adjacent, and they keep their order.
Parts interleave_streams(Parts parts, const Units& units, Random& random);

}  // namespace rowcast
