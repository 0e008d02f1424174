#include "column/batch_builder.h"

#include <algorithm>
#include <numeric>

#include "schema/dtype.h"

namespace rowcast {
namespace {

// With this many outputs or more, the arrays are cut from shared blocks.
constexpr size_t kFewestSharing = 64;
// Limits a shared block, and so the memory that one column can pin after the others are freed.
constexpr size_t kLargestShare = size_t{128} << 10;

bool has_text(const Output& output) {
  return is_string(output.dtype) || is_string(output.index_dtype.value_or(DType::int64));
}

TextStores stores_for(const std::vector<Output>& outputs) {
  return std::ranges::any_of(outputs, has_text) ? TextStores(new TextStore[outputs.size()])
                                                : nullptr;
}

// The slack holds the extra entry when counts become offsets, and lets short text be over-read.
size_t bytes_for(const Output& output, size_t rows) {
  return rows * row_bytes(output) + (output.ragged || has_text(output) ? Arena::kSlack : 0);
}

ColumnData list_of(ColumnData items, ColumnData counts) {
  auto* const offsets = reinterpret_cast<int64_t*>(counts.values.get());
  offsets[counts.length] = 0;
  std::exclusive_scan(offsets, offsets + counts.length + 1, offsets, int64_t{0});
  counts.layout = ColumnData::Layout::list;
  counts.children.push_back(std::move(items));
  return counts;
}

ColumnData in_fixed_lists(ColumnData column, std::span<const size_t> dims) {
  for (size_t at = dims.size(); at-- != 0;) {
    ColumnData lists{.layout = ColumnData::Layout::fixed_list,
                     .width = static_cast<uint32_t>(dims[at]),
                     .length = column.length / dims[at]};
    lists.children.push_back(std::move(column));
    column = std::move(lists);
  }
  return column;
}

// Reorders the lists from row-major to column-major.
ColumnData by_column(const ColumnData& rows) {
  std::vector<RowRange> lists;
  lists.reserve(rows.children[0].length);
  for (size_t column = 0; column < rows.width; ++column) {
    for (size_t row = 0; row < rows.length; ++row) lists.push_back({row * rows.width + column, 1});
  }
  return take(rows.children[0], lists);
}

}  // namespace

BatchBuilder::BatchBuilder(Outputs outputs, OnError on_error, Lifetime lifetime, Text text)
    : outputs_(std::move(outputs)),
      on_error_(on_error),
      lifetime_(lifetime),
      releases_text_(text == Text::released),
      memory_(outputs_->size()),
      rows_(outputs_->size()),
      all_{.rows = rows_, .text = stores_for(*outputs_)} {}

void BatchBuilder::reserve(size_t rows, Allocator allocate) {
  const std::vector<Output>& outputs = *outputs_;
  const auto own = [&](const Output& output, size_t count) {
    return releases_text_ && has_text(output) ? 0 : count;
  };
  if (!allocate && outputs.size() >= kFewestSharing) {
    size_t total = 0;
    for (const Output& output : outputs)
      total += bytes_for(output, own(output, rows)) + 2 * kAlignment;
    allocate =
        sharing_blocks(lifetime_ == Lifetime::apart ? std::min(total, kLargestShare) : total);
  }
  if (!allocate) buffers_.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const size_t used = own(outputs[i], capacity_) * row_bytes(outputs[i]);
    const size_t bytes = bytes_for(outputs[i], own(outputs[i], rows));
    if (allocate) {
      std::shared_ptr<char> larger = allocate(bytes);
      std::copy_n(rows_[i], used, larger.get());
      memory_[i] = std::move(larger);
    } else {
      if (!buffers_[i]) buffers_[i] = std::make_shared<Buffer>();
      buffers_[i]->reserve(bytes, used);
      memory_[i] = {buffers_[i], buffers_[i]->data()};
    }
    rows_[i] = memory_[i].get();
  }
  capacity_ = rows;
  is_reserved_ = true;
}

void BatchBuilder::fault_ahead(RowRange rows) const {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const size_t size = row_bytes((*outputs_)[i]);
    buffers_[i]->fault_ahead(rows.first * size, (rows.first + rows.count) * size);
  }
}

Destination BatchBuilder::destination(size_t first_row) const {
  return {.rows = rows_, .first_row = first_row, .text = all_.text};
}

void BatchBuilder::lend_levels(Destination& part) {
  for (size_t i = 0; i < all_.levels.size(); ++i) {
    for (size_t depth = 1; depth < all_.levels[i].size(); ++depth)
      std::swap(part.level(i, depth), all_.levels[i][depth]);
  }
}

void BatchBuilder::absorb(Destination& part) {
  all_.bad_rows.insert(all_.bad_rows.end(), part.bad_rows.begin(), part.bad_rows.end());
  for (size_t i = 0; i < part.levels.size(); ++i) {
    for (size_t depth = 0; depth < part.levels[i].size(); ++depth) {
      Level& more = part.levels[i][depth];
      Level& level = all_.level(i, depth);
      const std::string_view bytes = more.values.bytes();
      if (depth == 0) {
        set_bits(level.nulls, part.first_row * row_elements((*outputs_)[i]), more.nulls);
      } else if (level.length == 0) {
        level = std::move(more);
      } else {
        set_bits(level.nulls, std::exchange(level.length, level.length + more.length), more.nulls);
        std::ranges::copy(bytes, level.values.extend(bytes.size()));
      }
    }
  }
}

ColumnData BatchBuilder::column_of(size_t output, size_t rows) {
  const Output& shape = (*outputs_)[output];
  const auto at_depth = [&](size_t depth, DType dtype) {
    ColumnData column{.dtype = dtype};
    if (is_string(dtype)) column.text = {all_.text, &all_.text[static_cast<ptrdiff_t>(output)]};
    if (depth == 0) {
      column.length = rows * row_elements(shape);
      column.values = memory_[output];
      if (all_.levels.empty() || all_.levels[output].empty()) return column;
    }
    Level& level = all_.level(output, depth);
    if (depth != 0) {
      level.values.extend(Arena::kSlack);
      column.length = level.length;
      column.values = share(std::move(level.values).release());
    }
    column.validity = validity_of(std::move(level.nulls), column.length);
    return column;
  };
  size_t depth = ragged_levels(shape);
  ColumnData column = in_fixed_lists(at_depth(depth, shape.dtype), shape.item_dims);
  if (shape.index_dtype) {
    static const std::vector<std::string> kNames = {"index", "value"};
    column = {.layout = ColumnData::Layout::structure,
              .length = column.length,
              .children = {at_depth(depth + 1, *shape.index_dtype), column},
              .names = {std::shared_ptr<void>(), &kNames}};
  }
  while (depth-- != 0) column = list_of(std::move(column), at_depth(depth, DType::int64));
  return in_fixed_lists(std::move(column), shape.dims);
}

std::vector<RowRange> BatchBuilder::kept_ranges(RowRange rows) const {
  std::vector<RowRange> kept;
  size_t next = 0;
  for (auto bad = std::ranges::lower_bound(all_.bad_rows, rows.first); bad != all_.bad_rows.end();
       next = *bad++ - rows.first + 1) {
    kept.push_back({next, *bad - rows.first - next});
    if (on_error_ == OnError::mask) kept.push_back({RowRange::kBlank, 1});
  }
  kept.push_back({next, rows.count - next});
  return kept;
}

void BatchBuilder::start_new_text() { all_.text = stores_for(*outputs_); }

void BatchBuilder::keep_text_apart(Destination& part, size_t rows) const {
  size_t bytes = 0;
  for (const Output& output : *outputs_) bytes += has_text(output) ? bytes_for(output, rows) : 0;
  part.own_views = allocate_from_pool(bytes);
  part.rows = part.own_rows = rows_;
  char* next = part.own_views.get();
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    if (!has_text(output)) continue;
    // Where the batch's first row would be.
    part.own_rows[i] = next - part.first_row * row_bytes(output);
    next += bytes_for(output, rows);
  }
}

ColumnBatch BatchBuilder::release_text(const Destination& part, size_t rows) const {
  ColumnBatch batch{0, outputs_, std::vector<ColumnData>(rows_.size())};
  const std::vector<RowRange> kept = kept_ranges({part.first_row, rows});
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    if (!has_text(output)) continue;
    ColumnData texts{.dtype = output.dtype, .length = rows * row_elements(output)};
    texts.values = {part.own_views, part.rows[i] + part.first_row * row_bytes(output)};
    texts.text = {part.text, &part.text[static_cast<ptrdiff_t>(i)]};
    batch.columns[i] = in_fixed_lists(std::move(texts), output.dims);
    if (kept.size() > 1) batch.columns[i] = take(batch.columns[i], kept, nullptr);
  }
  return batch;
}

ColumnBatch BatchBuilder::finish(size_t rows) && {
  if (!is_reserved_) reserve(0);
  const bool masks = on_error_ == OnError::mask;
  if (masks) std::fill_n(rows_.back(), rows, 1);
  ColumnBatch batch{masks ? rows : rows - all_.bad_rows.size(), outputs_};
  batch.columns.reserve(rows_.size());
  const std::vector<RowRange> kept = kept_ranges({0, rows});
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    const bool was_released = releases_text_ && has_text(output);
    ColumnData& column = batch.columns.emplace_back(column_of(i, was_released ? 0 : rows));
    if (kept.size() > 1 && !was_released) column = take(column, kept, nullptr);
    if (output.ragged && !output.dims.empty()) column = by_column(column);
  }
  return batch;
}

}  // namespace rowcast
