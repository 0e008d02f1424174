#include "decode/batch_cutter.h"

#include <algorithm>
#include <cstring>

#include "schema/plan.h"

namespace rowcast {

BatchCutter::BatchCutter(Batch whole, size_t count) : whole_(std::move(whole)), count_(count) {}

std::shared_ptr<void> BatchCutter::allocate(size_t output, size_t bytes) {
  spreads_.resize(whole_.arrays.size());
  std::shared_ptr<Spread>& spread = spreads_[output];
  if (!spread) {
    const Array& array = whole_.arrays[output];
    size_t room = array.size * size_of((*whole_.outputs)[output].dtype) + count_ * kAlignment;
    if (array.row_splits)
      room += whole_.rows * row_bytes((*whole_.outputs)[output]) + count_ * kAlignment;
    if (const auto dtype = (*whole_.outputs)[output].index_dtype)
      room += array.size * size_of(*dtype) + count_ * kAlignment;
    spread = std::make_shared<Spread>(Spread{array.data, Buffer(room)});
  }
  char* start = spread->buffer.data() + spread->used;
  spread->used += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return {spread, start};
}

Array BatchCutter::take_columns(size_t output, size_t rows) {
  const Array& from = whole_.arrays[output];
  const size_t columns = row_elements((*whole_.outputs)[output]);
  const size_t size = size_of((*whole_.outputs)[output].dtype);
  const auto splits_of = [&](size_t column) {
    return from.row_splits.get() + column * whole_.rows + row_;
  };
  Array to{.row_splits = std::static_pointer_cast<int64_t>(
               allocate(output, (columns * rows + 1) * sizeof(int64_t)))};
  int64_t* splits = to.row_splits.get();
  *splits = 0;
  for (size_t column = 0; column < columns; ++column, splits += rows) {
    for (size_t row = 1; row <= rows; ++row)
      splits[row] = splits[0] + splits_of(column)[row] - splits_of(column)[0];
  }
  to.size = *splits;
  to.data = allocate(output, to.size * size);
  auto* next = static_cast<char*>(to.data.get());
  const auto* items = static_cast<const char*>(from.data.get());
  for (size_t column = 0; column < columns; ++column)
    next = std::copy(items + splits_of(column)[0] * size, items + splits_of(column)[rows] * size,
                     next);
  return to;
}

Batch BatchCutter::take(size_t rows) {
  if (count_ == 1) return std::move(whole_);
  Batch batch{.rows = rows, .outputs = whole_.outputs};
  batch.arrays.resize(whole_.arrays.size());
  for (size_t i = 0; i < batch.arrays.size(); ++i) {
    const Output& output = (*whole_.outputs)[i];
    const Array& from = whole_.arrays[i];
    Array& to = batch.arrays[i];
    const size_t width = row_elements(output);
    size_t first = row_ * width;
    to.size = rows * width;
    if (output.ragged && width > 1) {
      to = take_columns(i, rows);
      continue;
    }
    if (output.ragged) {
      const int64_t* splits = from.row_splits.get() + row_;
      to.row_splits = std::static_pointer_cast<int64_t>(allocate(i, (rows + 1) * sizeof(int64_t)));
      for (size_t row = 0; row <= rows; ++row) to.row_splits.get()[row] = splits[row] - splits[0];
      first = splits[0];
      to.size = splits[rows] - splits[0];
    }
    const auto cut = [&](const std::shared_ptr<void>& all, size_t size) {
      char* start = static_cast<char*>(all.get()) + first * size;
      if (first * size % kAlignment == 0) return std::shared_ptr<void>(all, start);
      std::shared_ptr<void> copy = allocate(i, to.size * size);
      std::memcpy(copy.get(), start, to.size * size);
      return copy;
    };
    to.data = cut(from.data, size_of(output.dtype));
    if (output.index_dtype) to.indices = cut(from.indices, size_of(*output.index_dtype));
  }
  row_ += rows;
  return batch;
}

}  // namespace rowcast
