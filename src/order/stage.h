// How an epoch's rows are divided among ranks, and each rank's rows into batches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "base/shares.h"
#include "base/text.h"

namespace rowcast {

/// One rank's batches. The defaults are for rows that are not counted.
struct BatchBounds {
  uint64_t batch_size = 1;
  uint64_t rows = UINT64_MAX;
  uint64_t batches = UINT64_MAX;
  /// Hold rows back so that no batch is empty. A rank with one row fewer than others may need it.
  bool holds_back = false;

  [[nodiscard]] bool is_counted() const { return rows != UINT64_MAX; }
  /// `batch` may equal `batches`, for the end of the last.
  [[nodiscard]] uint64_t first_row(uint64_t batch) const {
    return std::min(batch * batch_size, holds_back ? rows - (batches - batch) : rows);
  }
  [[nodiscard]] uint64_t batch_of(uint64_t row) const {
    const uint64_t usual = row / batch_size;
    return usual + 1 < batches && first_row(usual + 1) <= row ? usual + 1 : usual;
  }
};

/// A stretch of an epoch that ran with one world and batch size. The next stage, if there is one,
/// deals out afresh the rows that this one left.
struct Stage {
  uint64_t world = 1;
  uint64_t batch_size = 1;
  bool drop_remainder = false;
  uint64_t done = 0;  ///< The batches that each rank delivered.

  bool operator==(const Stage&) const = default;

  /// The number of batches on each rank, for `rows` on all ranks together.
  [[nodiscard]] uint64_t batches(uint64_t rows) const {
    if (drop_remainder) return rows / world / batch_size;
    return ((rows + world - 1) / world + batch_size - 1) / batch_size;
  }
  /// Throws if a rank would have no row. Only a resumed epoch may have such a rank.
  void require_rows(uint64_t rows) const {
    if (world == 1 || rows >= world) return;
    throw std::invalid_argument(concat("cannot share ", counted(rows, "row"), " among ", world,
                                       " ranks: there are fewer rows than ranks"));
  }
  [[nodiscard]] uint64_t first_row_of(uint64_t rank, uint64_t rows) const {
    return share_start(rows, rank, world);
  }
  [[nodiscard]] BatchBounds bounds(uint64_t rank, uint64_t rows) const {
    const uint64_t own = first_row_of(rank + 1, rows) - first_row_of(rank, rows);
    return {batch_size, own, batches(rows), !drop_remainder && own >= batches(rows)};
  }
  [[nodiscard]] uint64_t rows_left(uint64_t rank, uint64_t rows) const {
    const BatchBounds own = bounds(rank, rows);
    return own.rows - own.first_row(std::min(done, own.batches));
  }
  [[nodiscard]] uint64_t rows_left(uint64_t rows) const {
    // Every rank has either as many rows as the first, or one more, as the last then has.
    return rows % world * rows_left(world - 1, rows) + (world - rows % world) * rows_left(0, rows);
  }
};

}  // namespace rowcast
