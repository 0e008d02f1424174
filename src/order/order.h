// Which rows a rank reads in an epoch, and in what order: a pure function of the index, the options
// and the epoch. Stored states count on it, so it must never change within a state version.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/index.h"
#include "rowcast/read.h"

namespace rowcast {

/// The rows of a block that belong to this rank: all of them, except at the ends of its share.
struct BlockPart {
  uint32_t file;
  uint32_t block;
  uint16_t skip;
  uint16_t rows;
};

/// Blocks that are read, and shuffled, together.
struct Window {
  std::span<const BlockPart> parts;  ///< In file order.
  uint64_t first_row = 0;
  uint64_t rows = 0;
};

/// The same on every rank. Throws if there are fewer rows than ranks.
uint64_t count_batches(uint64_t rows, const ReadOptions& options);

class Order {
 public:
  Order(const Index& index, const ReadOptions& options, uint64_t epoch, const Sizes& sizes);
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;

  [[nodiscard]] uint64_t batches() const { return batches_; }
  /// Counted among this rank's rows. `batch` may be `batches()`.
  [[nodiscard]] uint64_t first_row(uint64_t batch) const;
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }
  [[nodiscard]] size_t window_of(uint64_t row) const;
  /// Empty without shuffling.
  [[nodiscard]] std::vector<uint32_t> row_order(size_t window) const;
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  void cut_windows(const Index& index, size_t target);

  ReadOptions options_;
  uint64_t epoch_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
  uint64_t batches_;
  std::vector<BlockPart> parts_;
  std::vector<Window> windows_;
};

}  // namespace rowcast
