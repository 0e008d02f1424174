#include "decode/convert/list_writer.h"

#include <algorithm>

#include "decode/convert/number_converter.h"
#include "schema/dtype.h"

namespace rowcast {

ListWriter::ListWriter(const Group& group, const Output& output,
                       std::span<const ListSplitter> depths, Destination& to, size_t row)
    : group_(group),
      depths_(depths),
      to_(to),
      ragged_(output.ragged ? 1 : 0),
      size_(size_of(output.dtype)),
      pads_(std::ranges::any_of(group.lists,
                                [](const ListOptions* list) { return list->length.has_value(); })),
      levels_(&to.level(group.fields[0], ragged_) - ragged_),
      top_(to.rows[group.fields[0]] + row * row_bytes(output)) {
  levels_[0].length = (row - to.first_row) * row_elements(output);
}

char* ListWriter::extend(size_t depth, size_t count, size_t size) {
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

void ListWriter::write(std::span<const uint32_t> nulls) {
  nulls_ = nulls;
  if (pads_) {
    const std::optional<Value>& pad = group_.lists.back()->pad;
    std::memcpy(&padding_, &group_.pad, sizeof group_.pad);
    if (pad && is_string(group_.field->dtype))
      padding_ = to_.text[group_.fields[0]].add(std::get<std::string>(*pad));
    for (size_t list = 0; list < depths_[0].lists.count; ++list) write_padded(0, list);
    return;
  }
  for (size_t depth = 0; depth < ragged_; ++depth) {
    const Cells& lists = depths_[depth].lists;
    const size_t* const offsets = depths_[depth].offsets.data();
    auto* const counts = reinterpret_cast<size_t*>(extend(depth, lists.count, sizeof(int64_t)));
    for (size_t i = 0; i < lists.count; ++i) counts[i] = offsets[i + 1] - offsets[i];
  }
  Level& items = levels_[ragged_];
  for (const uint32_t item : nulls)
    set_bit(items.nulls, items.length - depths_.back().offsets.back() + item);
}

void ListWriter::write_padded(size_t depth, size_t list) {
  const ListOptions& options = *group_.lists[depth];
  const size_t start = list == kPaddingList ? 0 : depths_[depth].offsets[list];
  const size_t count = list == kPaddingList ? 0 : depths_[depth].offsets[list + 1] - start;
  const size_t length = options.length.value_or(count);
  const size_t kept = std::min(count, length);
  const size_t first = options.keep_last ? start + count - kept : start;
  write_items(first, kept);
  write_padding(length - kept);
}

void ListWriter::write_items(size_t first, size_t count) {
  Level& level = levels_[ragged_];
  for (auto item = std::ranges::lower_bound(nulls_, first);
       item != nulls_.end() && *item < first + count; ++item)
    set_bit(level.nulls, level.length + *item - first);
  std::copy_n(items_ + first * size_, count * size_, extend(ragged_, count, size_));
}

void ListWriter::write_padding(size_t count) {
  Level& level = levels_[ragged_];
  // In a table, text that is padded with nothing is padded with nulls.
  const bool is_null = group_.treatment.has_nulls && size_ == sizeof padding_ && padding_.size == 0;
  for (size_t i = 0; is_null && i < count; ++i) set_bit(level.nulls, level.length + i);
  const size_t size = size_;
  const TextView padding = padding_;
  char* out = extend(ragged_, count, size);
  for (size_t i = 0; i < count; ++i, out += size) copy_element(out, &padding, size);
}

}  // namespace rowcast
