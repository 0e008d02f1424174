#include "column/column.h"

#include <algorithm>
#include <cstring>

#include "schema/dtype.h"

namespace rowcast {
namespace {

using Layout = ColumnData::Layout;
using Ranges = std::span<const RowRange>;

// The arguments of `take` at one depth. Each row of a range stands for `scale` rows of the column,
// as under a fixed list.
struct TakeArgs {
  Ranges ranges;
  size_t scale;
  const Allocator& allocate;
};

std::shared_ptr<char> take_values(const ColumnData& from, size_t rows, const TakeArgs& args) {
  const auto& [ranges, scale, allocate] = args;
  const size_t size = size_of(from.dtype) * scale;
  if (allocate && ranges.size() == 1 && ranges[0].first * size % kAlignment == 0 &&
      ranges[0].first != RowRange::kBlank)
    return {from.values, from.values.get() + ranges[0].first * size};
  std::shared_ptr<char> taken =
      allocate ? allocate(rows * size + (is_string(from.dtype) ? Arena::kSlack : 0)) : from.values;
  char* to = taken.get();
  for (const auto& [first, count] : ranges) {
    if (first == RowRange::kBlank) {
      std::fill_n(to, count * size, 0);
    } else if (const char* start = from.values.get() + first * size; start != to) {
      std::copy_n(start, count * size, to);
    }
    to += count * size;
  }
  return taken;
}

// Writes the offsets of the taken lists, and returns the ranges of their items.
std::vector<RowRange> take_offsets(const ColumnData& from, int64_t* to, const TakeArgs& args) {
  const int64_t* const offsets = from.offsets();
  std::vector<RowRange> items;
  for (const auto& [first, count] : args.ranges) {
    if (first == RowRange::kBlank) continue;
    const size_t start = offsets[first * args.scale];
    items.push_back({start, offsets[(first + count) * args.scale] - start});
  }
  *to = 0;
  auto next = items.begin();
  for (const auto& [first, count] : args.ranges) {
    const size_t lists = count * args.scale;
    if (first == RowRange::kBlank) {
      std::fill_n(to + 1, lists, *to);
    } else {
      const int64_t shift = *to - static_cast<int64_t>(next++->first);
      for (size_t i = 1; i <= lists; ++i) to[i] = offsets[first * args.scale + i] + shift;
    }
    to += lists;
  }
  return items;
}

std::vector<uint64_t> take_nulls(const ColumnData& from, const TakeArgs& args) {
  std::vector<uint64_t> nulls;
  size_t done = 0;
  for (const auto& [first, count] : args.ranges) {
    const bool is_blank = first == RowRange::kBlank;
    const bool may_be_null = is_blank ? from.text != nullptr : from.validity != nullptr;
    for (size_t i = 0; may_be_null && i < count * args.scale; ++i) {
      if (is_blank || from.is_null(first * args.scale + i)) set_bit(nulls, done + i);
    }
    done += count * args.scale;
  }
  return nulls;
}

void take_each(std::span<const ColumnData> from, const TakeArgs& args, std::vector<ColumnData>& to);

// Fills `to` in place, since moving a ColumnData would be much of the cost of a small batch.
void take_into(const ColumnData& from, const TakeArgs& args, ColumnData& to) {
  const auto& [ranges, scale, allocate] = args;
  size_t rows = 0;
  for (const RowRange& range : ranges) rows += range.count;
  std::tie(to.layout, to.dtype, to.width, to.text, to.names) =
      std::tie(from.layout, from.dtype, from.width, from.text, from.names);
  to.arrow_type = from.arrow_type;
  to.length = rows * scale;
  if (from.validity || from.text) to.validity = validity_of(take_nulls(from, args), to.length);
  if (from.layout == Layout::values) {
    to.values = take_values(from, rows, args);
  } else if (from.layout == Layout::list) {
    to.values = allocate ? allocate((to.length + 1) * sizeof(int64_t)) : from.values;
    const auto items = take_offsets(from, reinterpret_cast<int64_t*>(to.values.get()), args);
    take_each(from.children, {items, 1, allocate}, to.children);
  } else {
    const size_t each = from.layout == Layout::fixed_list ? from.width : 1;
    take_each(from.children, {ranges, scale * each, allocate}, to.children);
  }
}

void take_each(std::span<const ColumnData> from, const TakeArgs& args,
               std::vector<ColumnData>& to) {
  to = std::vector<ColumnData>(from.size());
  for (size_t i = 0; i < from.size(); ++i) take_into(from[i], args, to[i]);
}

}  // namespace

std::shared_ptr<char> share(Buffer buffer) {
  const auto owner = std::make_shared<Buffer>(std::move(buffer));
  return {owner, owner->data()};
}

std::shared_ptr<char> allocate_from_pool(size_t bytes) { return share(Buffer(bytes)); }

Allocator sharing_blocks(size_t block_bytes) {
  return [block_bytes, block = std::shared_ptr<char>(), used = size_t{0}](size_t bytes) mutable {
    // Space the arrays an odd number of cache lines apart, so that they map to different cache
    // sets.
    bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment | kAlignment;
    if (!block || used + bytes > block_bytes)
      std::tie(block, used) = std::pair(allocate_from_pool(std::max(bytes, block_bytes)), 0);
    return std::shared_ptr<char>(block, block.get() + std::exchange(used, used + bytes));
  };
}

ColumnData take(const ColumnData& column, Ranges ranges, const Allocator& allocate) {
  ColumnData taken;
  take_into(column, {ranges, 1, allocate}, taken);
  return taken;
}

void set_bits(std::vector<uint64_t>& bits, size_t at, std::span<const uint64_t> more) {
  while (!more.empty() && more.back() == 0) more = more.first(more.size() - 1);
  if (more.empty()) return;
  if (const size_t words = at / 64 + more.size() + 1; words > bits.size()) bits.resize(words + 64);
  for (size_t i = 0; i < more.size(); ++i) {
    bits[at / 64 + i] |= more[i] << at % 64;
    bits[at / 64 + i + 1] |= more[i] >> 1 >> (63 - at % 64);
  }
}

std::shared_ptr<const std::vector<uint64_t>> validity_of(std::vector<uint64_t> nulls, size_t rows) {
  if (nulls.empty()) return nullptr;
  nulls.resize(rows / 64 + 1);
  for (uint64_t& word : nulls) word = ~word;
  return std::make_shared<const std::vector<uint64_t>>(std::move(nulls));
}

size_t row_elements(const Output& output) {
  size_t count = 1;
  for (const size_t dim : output.dims) count *= dim;
  return count;
}

size_t row_bytes(const Output& output) {
  return row_elements(output) * (output.ragged ? sizeof(int64_t) : size_of(output.dtype));
}

ColumnBatch slice(const ColumnBatch& batch, RowRange rows, std::span<const Allocator> allocators) {
  ColumnBatch part{rows.count, batch.outputs, std::vector<ColumnData>(batch.columns.size())};
  std::vector<RowRange> ranges;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const ColumnData& column = batch.columns[i];
    ranges.clear();
    for (size_t first = 0; column.length != batch.rows && first < column.length;
         first += batch.rows)
      ranges.push_back({first + rows.first, rows.count});
    take_into(column, {ranges.empty() ? Ranges(&rows, 1) : ranges, 1, allocators[i]},
              part.columns[i]);
  }
  return part;
}

}  // namespace rowcast
