// Writes a tile's lists to their column. A ragged depth gets counts, and one with a fixed length is
// truncated and padded.
#pragma once

#include <span>
#include <vector>

#include "column/batch_builder.h"
#include "decode/convert/lists.h"

namespace rowcast {

class ListWriter {
 public:
  /// `depths` has the splitter of each depth, already run on the tile whose first row is `row`.
  ListWriter(const Group& group, const Output& output, std::span<const ListSplitter> depths,
             Destination& to, size_t row);

  /// Returns where to convert the innermost items to: the column itself, or `scratch` if they still
  /// have to be truncated and padded.
  char* room_for_items(std::vector<uint64_t>& scratch);
  /// `nulls` has a bit for each item, as far as the last that is null.
  void write(std::span<const uint64_t> nulls);

 private:
  static constexpr size_t kPaddingList = SIZE_MAX;

  char* extend(size_t depth, size_t count, size_t size);
  void write_counts(size_t depth);
  [[nodiscard]] TextView padding_of(size_t depth) const;
  /// `list` is kPaddingList for a list that is itself padding. It is then filled with the pad value
  /// of `pad_depth`.
  void write_padded(size_t depth, size_t list, size_t pad_depth);
  void write_items(size_t first, size_t count);
  void write_padding(size_t count, TextView padding);

  const Group& group_;
  std::span<const ListSplitter> depths_;
  Destination& to_;
  size_t ragged_;  ///< How many of the outer depths have counts.
  size_t size_;    ///< The bytes in an item.
  bool pads_;
  Level* levels_;
  char* top_;  ///< The next place in the batch's own rows.
  const char* items_ = nullptr;
  std::span<const uint64_t> nulls_;
  std::vector<TextView> paddings_;  ///< Each depth's pad value. A number is in the first bytes.
};

}  // namespace rowcast
