// Small batches are decoded many at a time, and cut apart as they are delivered.
#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "rowcast/batch.h"

namespace rowcast {

class BatchCutter {
 public:
  BatchCutter() = default;
  /// `whole` is to be cut into at most `count` batches.
  BatchCutter(Batch whole, size_t count);

  /// The next rows. Each array keeps only its own output's memory alive.
  Batch take(size_t rows);

 private:
  /// Of a ragged list of several columns.
  Array take_columns(size_t output, size_t rows);
  /// Where one output's parts are copied if they would not be aligned.
  struct Spread {
    std::shared_ptr<void> source;  ///< Text elements point into what this holds.
    Buffer buffer;
    size_t used = 0;
  };

  /// Room for `bytes` of an output, and its owner.
  std::shared_ptr<void> allocate(size_t output, size_t bytes);

  Batch whole_;
  size_t count_ = 0;
  size_t row_ = 0;
  std::vector<std::shared_ptr<Spread>> spreads_;
};

}  // namespace rowcast
