#include "decode/convert/list_writer.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "decode/convert/number_converter.h"
#include "schema/dtype.h"

namespace rowcast {

ListWriter::ListWriter(const Group& group, const Output& output,
                       std::span<const ListSplitter> depths, Destination& to, size_t row)
    : group_(group),
      depths_(depths),
      to_(to),
      ragged_(ragged_levels(output)),
      size_(size_of(output.dtype)),
      pads_(std::ranges::any_of(group.lists,
                                [](const ListOptions* list) { return list->length.has_value(); })),
      levels_(&to.level(group.fields[0], ragged_) - ragged_),
      top_(to.rows[group.fields[0]] + row * row_bytes(output)) {
  levels_[0].length = (row - to.first_row) * row_elements(output);
}

char* ListWriter::extend(size_t depth, size_t count, size_t size) {
  if (depth != 0 && pads_) {
    if (count > to_.padded_left) {
      throw std::invalid_argument(concat("field ", shown(group_.field->name),
                                         " pads the request's lists to over 67,108,864 items, "
                                         "which is the limit; send fewer lists"));
    }
    to_.padded_left -= count;
  }
  if (depth != 0) return levels_[depth].extend(count, size);
  levels_[0].length += count;
  return std::exchange(top_, top_ + count * size);
}

char* ListWriter::room_for_items(std::vector<uint64_t>& scratch) {
  const size_t count = depths_.back().offsets.back();
  char* const room =
      pads_ ? reinterpret_cast<char*>(room_for(scratch, 2 * count)) : extend(ragged_, count, size_);
  items_ = room;
  return room;
}

void ListWriter::write(std::span<const uint64_t> nulls) {
  nulls_ = nulls;
  if (pads_) {
    for (size_t depth = 0; depth < depths_.size(); ++depth) paddings_.push_back(padding_of(depth));
    for (size_t list = 0; list < depths_[0].lists.count; ++list) write_padded(0, list, 0);
    return;
  }
  for (size_t depth = 0; depth < ragged_; ++depth) write_counts(depth);
  Level& items = levels_[ragged_];
  set_bits(items.nulls, items.length - depths_.back().offsets.back(), nulls);
}

void ListWriter::write_counts(size_t depth) {
  const Cells lists = depths_[depth].lists;
  const size_t* const offsets = depths_[depth].offsets.data();
  Level& level = levels_[depth];
  for (size_t i = 0; group_.treatment.has_null_lists && i < lists.count; ++i) {
    if (lists[i].empty() && offsets[i + 1] == offsets[i]) set_bit(level.nulls, level.length + i);
  }
  auto* const counts = reinterpret_cast<size_t*>(extend(depth, lists.count, sizeof(int64_t)));
  for (size_t i = 0; i < lists.count; ++i) counts[i] = offsets[i + 1] - offsets[i];
}

// A depth with no pad value of its own uses that of the lists inside it.
TextView ListWriter::padding_of(size_t depth) const {
  const Field& field = *group_.field;
  while (depth + 1 < depths_.size() && !group_.lists[depth]->pad) ++depth;
  const std::optional<Value>& pad = group_.lists[depth]->pad;
  if (is_string(field.dtype))
    return pad ? to_.text[group_.fields[0]].add(std::get<std::string>(*pad)) : TextView();
  const bool is_index = field.kind == Field::Kind::hash || field.kind == Field::Kind::vocab;
  const uint64_t bits = bits_of(pad.value_or(int64_t{is_index ? -1 : 0}), field.dtype).value_or(0);
  return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
}

void ListWriter::write_padded(size_t depth, size_t list, size_t pad_depth) {
  const ListOptions& options = *group_.lists[depth];
  const bool is_padding = list == kPaddingList;
  const size_t start = is_padding ? 0 : depths_[depth].offsets[list];
  const size_t count = is_padding ? 0 : depths_[depth].offsets[list + 1] - start;
  const size_t length = options.length.value_or(count);
  const size_t kept = std::min(count, length);
  const size_t first = options.keep_last ? start + count - kept : start;
  if (depth < ragged_) {
    if (group_.treatment.has_null_lists && length == 0 && !is_padding &&
        depths_[depth].lists[list].empty())
      set_bit(levels_[depth].nulls, levels_[depth].length);
    std::memcpy(extend(depth, 1, sizeof length), &length, sizeof length);
  }
  const bool is_innermost = depth + 1 == depths_.size();
  const auto pad = [&, from = is_padding ? pad_depth : depth] {
    if (is_innermost) return write_padding(length - kept, paddings_[from]);
    for (size_t i = kept; i < length; ++i) write_padded(depth + 1, kPaddingList, from);
  };
  if (options.pad_left) pad();
  if (is_innermost) write_items(first, kept);
  for (size_t i = 0; !is_innermost && i < kept; ++i) write_padded(depth + 1, first + i, 0);
  if (!options.pad_left) pad();
}

void ListWriter::write_items(size_t first, size_t count) {
  Level& level = levels_[ragged_];
  for (size_t i = first; i < std::min(first + count, 64 * nulls_.size()); ++i) {
    if ((nulls_[i / 64] >> i % 64 & 1) != 0) set_bit(level.nulls, level.length + i - first);
  }
  std::copy_n(items_ + first * size_, count * size_, extend(ragged_, count, size_));
}

void ListWriter::write_padding(size_t count, const TextView padding) {
  Level& level = levels_[ragged_];
  // In a table, text with an empty pad value is padded with nulls.
  const bool is_null = group_.treatment.pads_with_nulls ||
                       (group_.treatment.has_nulls && size_ == sizeof padding && padding.size == 0);
  for (size_t i = 0; is_null && i < count; ++i) set_bit(level.nulls, level.length + i);
  const size_t size = size_;

  char* out = extend(ragged_, count, size);
  for (size_t i = 0; i < count; ++i, out += size) copy_element(out, &padding, size);
}

}  // namespace rowcast
