// Which rows a rank reads in an epoch, and in what order: a pure function of the index, the options
// and the epoch. Stored states count on it, so it must never change within a state version.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "order/share.h"
#include "rowcast/read.h"

namespace rowcast {

/// Blocks that are read, and shuffled, together.
struct Window {
  std::span<const BlockPart> parts;  ///< In file order.
  uint64_t first_row = 0;
  uint64_t rows = 0;
};

/// How a rank's rows fall into batches. The defaults are for rows that are not counted.
struct BatchBounds {
  uint64_t batch_size = 1;
  uint64_t rows = UINT64_MAX;
  uint64_t batches = UINT64_MAX;
  /// A rank with a row fewer holds one back from its last full batch, so that no batch is empty.
  bool holds_back = false;

  [[nodiscard]] bool is_counted() const { return rows != UINT64_MAX; }
  /// `batch` may be `batches`.
  [[nodiscard]] uint64_t first_row(uint64_t batch) const {
    return std::min(batch * batch_size, holds_back ? rows - (batches - batch) : rows);
  }
  [[nodiscard]] uint64_t batch_of(uint64_t row) const {
    const uint64_t usual = row / batch_size;
    return usual + 1 < batches && first_row(usual + 1) <= row ? usual + 1 : usual;
  }
};

/// The same on every rank. Throws if there are fewer rows than ranks.
uint64_t count_batches(uint64_t rows, const ReadOptions& options);

class Order {
 public:
  /// Throws IndexDamaged.
  Order(std::shared_ptr<const Index> index, const ReadOptions& options, uint64_t epoch,
        const Sizes& sizes);
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;

  [[nodiscard]] const Index& index() const { return *index_; }
  [[nodiscard]] bool shuffles() const { return shuffles_; }
  [[nodiscard]] const BatchBounds& bounds() const { return bounds_; }
  [[nodiscard]] std::span<const BlockPart> parts() const { return parts_; }
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }
  [[nodiscard]] size_t window_of(uint64_t row) const;
  /// For a pass that shuffles.
  [[nodiscard]] PooledVector<uint32_t> row_order(size_t window) const;
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  void cut_windows(size_t target);

  std::shared_ptr<const Index> index_;
  bool shuffles_;
  uint64_t seed_;
  uint64_t epoch_;
  uint32_t rank_;
  BatchBounds bounds_;
  uint64_t bytes_ = 0;
  std::vector<BlockPart> parts_;
  std::vector<Window> windows_;
};

}  // namespace rowcast
