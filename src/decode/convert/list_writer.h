// Writes a tile's lists to their column: counts where they are ragged, and else cut and padded.
#pragma once

#include <span>
#include <vector>

#include "column/batch_builder.h"
#include "decode/convert/lists.h"

namespace rowcast {

class ListWriter {
 public:
  /// `depths` have split the lists of the tile whose first row is `row`.
  ListWriter(const Group& group, const Output& output, std::span<const ListSplitter> depths,
             Destination& to, size_t row);

  /// Where the innermost items are to be converted to: the column itself, unless some are cut.
  char* room_for_items(std::vector<uint64_t>& scratch);
  /// `nulls` has a bit for each item, as far as the last that is null.
  void write(std::span<const uint64_t> nulls);

 private:
  static constexpr size_t kPaddingList = SIZE_MAX;

  char* extend(size_t depth, size_t count, size_t size);
  void write_counts(size_t depth);
  [[nodiscard]] TextView padding_of(size_t depth) const;
  /// `padder` is the depth whose padding fills a list that is itself padding.
  void write_padded(size_t depth, size_t list, size_t padder);
  void write_items(size_t first, size_t count);
  void write_padding(size_t count, TextView padding);

  const Group& group_;
  std::span<const ListSplitter> depths_;
  Destination& to_;
  size_t ragged_;  ///< So many of the outer depths have counts.
  size_t size_;    ///< Of an item.
  bool pads_;
  Level* levels_;
  char* top_;  ///< The next place in the batch's own rows.
  const char* items_ = nullptr;
  std::span<const uint64_t> nulls_;
  std::vector<TextView> paddings_;  ///< For each depth. A number is in the first bytes.
};

}  // namespace rowcast
