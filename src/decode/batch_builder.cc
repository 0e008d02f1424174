#include "decode/batch_builder.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr size_t kFewestSharing = 64;
// The most that one array keeps alive of others that may be dropped before it.
constexpr size_t kLargestShare = size_t{128} << 10;

// A ragged field's counts follow a zero, and become its row splits in place.
size_t lead_of(const Output& output) { return output.ragged ? sizeof(int64_t) : 0; }

size_t bytes_for(const Output& output, size_t rows) {
  return lead_of(output) + rows * row_bytes(output);
}

// From each row's lists in turn to each column's, which is how torchrec wants them.
GrowingBuffer by_column(const char* items, size_t size, std::span<int64_t> splits, size_t columns) {
  const std::vector<int64_t> by_row(splits.begin(), splits.end());
  GrowingBuffer moved;
  char* const to = moved.extend(by_row.back() * size);
  for (size_t column = 0, done = 0; column < columns; ++column) {
    for (size_t list = column; list + 1 < by_row.size(); list += columns, ++done) {
      const int64_t count = by_row[list + 1] - by_row[list];
      std::copy_n(items + by_row[list] * size, count * size, to + splits[done] * size);
      splits[done + 1] = splits[done] + count;
    }
  }
  return moved;
}

void append_items(std::vector<GrowingBuffer>& all, std::vector<GrowingBuffer>& part) {
  if (all.empty()) {
    all = std::move(part);
    return;
  }
  for (size_t i = 0; i < part.size(); ++i) {
    const std::string_view items = part[i].bytes();
    if (!items.empty()) std::ranges::copy(items, all[i].extend(items.size()));
  }
}

char* start_of(GrowingBuffer& buffer) { return buffer.extend(0) - buffer.bytes().size(); }

}  // namespace

size_t Batch::index_of(std::string_view name) const {
  const auto found = std::ranges::find(*outputs, name, &Output::name);
  if (found == outputs->end()) throw std::invalid_argument("no output is named " + shown(name));
  return found - outputs->begin();
}

Outputs outputs_of(const Plan& plan, OnError on_error) {
  std::vector<Output> outputs = plan.outputs;
  if (on_error == OnError::mask) outputs.push_back({std::string(kValidName), DType::boolean});
  return std::make_shared<const std::vector<Output>>(std::move(outputs));
}

void settle_rows(char* data, size_t row_size, size_t rows, std::span<const size_t> bad_rows,
                 OnError on_error) {
  for (size_t i = 0; i < bad_rows.size(); ++i) {
    const size_t row = bad_rows[i];
    if (on_error == OnError::mask) {
      std::memset(data + row * row_size, 0, row_size);
    } else {
      const size_t next = i + 1 < bad_rows.size() ? bad_rows[i + 1] : rows;
      std::memmove(data + (row - i) * row_size, data + (row + 1) * row_size,
                   (next - row - 1) * row_size);
    }
  }
}

void write_valid(char* valid, size_t rows, std::span<const size_t> bad_rows) {
  std::fill_n(valid, rows, 1);
  for (const size_t row : bad_rows) valid[row] = 0;
}

BatchBuilder::BatchBuilder(Outputs outputs, OnError on_error, size_t rows, Lifetime lifetime)
    : outputs_(std::move(outputs)),
      on_error_(on_error),
      shares_block_(outputs_->size() >= kFewestSharing),
      block_bytes_(lifetime == Lifetime::together ? SIZE_MAX : kLargestShare),
      memory_(outputs_->size()),
      rows_(outputs_->size()) {
  reserve(rows, 0);
}

void BatchBuilder::reserve(size_t rows, size_t used) {
  capacity_ = rows;
  const std::vector<Output>& outputs = *outputs_;
  if (!shares_block_) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!memory_[i]) memory_[i] = std::make_shared<Memory>();
      memory_[i]->buffer.reserve(bytes_for(outputs[i], rows), bytes_for(outputs[i], used));
      rows_[i] = memory_[i]->buffer.data() + lead_of(outputs[i]);
    }
    return;
  }
  // An odd number of cache lines apart, so that the columns do not compete for the same sets.
  const auto stride = [&](const Output& output) {
    return (bytes_for(output, rows) + 63) / 64 * 64 | 64;
  };
  for (size_t i = 0, end = 0; i < outputs.size();) {
    size_t total = stride(outputs[end++]);
    while (end < outputs.size() && total + stride(outputs[end]) <= block_bytes_)
      total += stride(outputs[end++]);
    const auto block = std::make_shared<Memory>(Memory{Buffer(total)});
    for (char* next = block->buffer.data(); i < end; next += stride(outputs[i++])) {
      char* start = next + lead_of(outputs[i]);
      if (used != 0) std::memcpy(start, rows_[i], used * row_bytes(outputs[i]));
      rows_[i] = start;
      memory_[i] = block;
    }
  }
}

void BatchBuilder::fault_ahead(size_t first_row, size_t rows) const {
  for (size_t i = 0; !shares_block_ && i < memory_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    memory_[i]->buffer.fault_ahead(bytes_for(output, first_row),
                                   bytes_for(output, first_row + rows));
  }
}

void BatchBuilder::absorb(Destination& part) {
  extras_.text.adopt(std::move(part.text));
  extras_.bad_rows.insert(extras_.bad_rows.end(), part.bad_rows.begin(), part.bad_rows.end());
  append_items(extras_.items, part.items);
  append_items(extras_.indices, part.indices);
}

Batch BatchBuilder::release_text(size_t end_row) {
  const size_t first = std::exchange(released_rows_, end_row).value_or(0);
  std::vector<size_t> bad_rows(std::ranges::lower_bound(extras_.bad_rows, first),
                               extras_.bad_rows.end());
  for (size_t& row : bad_rows) row -= first;
  const auto text = std::make_shared<const Arena>(std::exchange(extras_.text, {}));
  const size_t rows = end_row - first;
  Batch batch{.rows = on_error_ == OnError::mask ? rows : rows - bad_rows.size(),
              .outputs = outputs_};
  batch.arrays.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    if (!is_string(output.dtype)) continue;
    char* values = rows_[i] + first * row_bytes(output);
    settle_rows(values, row_bytes(output), rows, bad_rows, on_error_);
    batch.arrays[i] = {{text, values}, batch.rows * row_elements(output)};
  }
  return batch;
}

Batch BatchBuilder::finish(size_t rows) && {
  const std::span<const size_t> bad_rows = extras_.bad_rows;
  const bool masks = on_error_ == OnError::mask;
  const auto text = std::make_shared<const Arena>(std::move(extras_.text));
  Batch batch{.rows = masks ? rows : rows - bad_rows.size(), .outputs = outputs_};
  batch.arrays.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Output& output = (*outputs_)[i];
    Array& array = batch.arrays[i];
    std::shared_ptr<Memory> memory = std::move(memory_[i]);
    if (released_rows_ && is_string(output.dtype)) continue;
    char* values = rows_[i];
    if (output.ragged) {
      extras_.items.resize(rows_.size());
      extras_.indices.resize(rows_.size());
      array.size = settle_ragged(i, rows);
      array.row_splits = {memory, reinterpret_cast<int64_t*>(rows_[i]) - 1};
      memory = std::make_shared<Memory>(Memory{std::move(extras_.items[i]).release()});
      values = memory->buffer.data();
      if (output.index_dtype) {
        const auto indices =
            std::make_shared<Memory>(Memory{std::move(extras_.indices[i]).release()});
        array.indices = {indices, indices->buffer.data()};
      }
    } else {
      if (masks && i + 1 == rows_.size()) {
        write_valid(rows_[i], rows, bad_rows);
      } else if (!bad_rows.empty()) {
        settle_rows(rows_[i], row_bytes(output), rows, bad_rows, on_error_);
      }
      array.size = batch.rows * row_elements(output);
    }
    if (is_string(output.index_dtype.value_or(output.dtype))) memory->text = text;
    array.data = {std::move(memory), values};
  }
  return batch;
}

size_t BatchBuilder::settle_ragged(size_t field, size_t rows) {
  GrowingBuffer& buffer = extras_.items[field];
  char* items = start_of(buffer);
  const std::optional<DType> index_dtype = (*outputs_)[field].index_dtype;
  char* indices = index_dtype ? start_of(extras_.indices[field]) : nullptr;
  const size_t size = size_of((*outputs_)[field].dtype);
  auto* splits = reinterpret_cast<int64_t*>(rows_[field]) - 1;
  auto next_bad = extras_.bad_rows.begin();
  const size_t lists = row_elements((*outputs_)[field]);
  size_t read = 0;
  size_t kept = 0;
  size_t written_rows = 0;
  splits[0] = 0;
  for (size_t row = 0; row < rows; ++row) {
    const bool bad = next_bad != extras_.bad_rows.end() && *next_bad == row;
    next_bad += bad ? 1 : 0;
    for (size_t list = row * lists; list < (row + 1) * lists; ++list) {
      const auto count = static_cast<size_t>(splits[list + 1]);
      if (!bad && kept != read) {
        const auto close_up = [&](char* all, size_t bytes) {
          std::memmove(all + kept * bytes, all + read * bytes, count * bytes);
        };
        close_up(items, size);
        if (index_dtype) close_up(indices, size_of(*index_dtype));
      }
      kept += bad ? 0 : count;
      read += count;
      if (!bad || on_error_ == OnError::mask) splits[++written_rows] = static_cast<int64_t>(kept);
    }
  }
  if (lists > 1) buffer = by_column(items, size, {splits, written_rows + 1}, lists);
  return kept;
}

}  // namespace rowcast
