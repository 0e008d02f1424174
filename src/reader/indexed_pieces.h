// An epoch's records in its order, from the blocks of an index.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "order/order.h"
#include "reader/block_loader.h"
#include "reader/wanted.h"
#include "scan/pipeline.h"

namespace rowcast {

/// The order is known in advance, so each stretch of blocks goes through three steps: it is planned
/// and prefetched, then read and framed by tasks, then taken.
class IndexedPieces : public PieceSource {
 public:
  /// In file order it reads only the blocks of the wanted batches.
  IndexedPieces(const FileSet& files, const Order& order, const WantedBatches& wanted);

  std::optional<Piece> take(Executor& executor) override;
  void load_ahead(Executor& executor) override;
  [[nodiscard]] bool ended() const override {
    return loads_.empty() && planned_.empty() && row_ >= end_row_;
  }

 private:
  /// The blocks of one chunk: a window, or else neighbours in one file.
  struct Stretch {
    std::span<const BlockPart> parts;
    uint64_t first_row = 0;
    uint64_t rows = 0;
    size_t bytes = 0;
    size_t room = 0;  ///< The memory that they need once loaded.
    bool has_stream = false;
  };

  struct Load {
    Stretch stretch;
    std::shared_ptr<Chunk> chunk;
    TaskGroup tasks;
    std::atomic<uint64_t> empty_rows = 0;
  };

  [[nodiscard]] bool is_wanted(uint64_t row, uint64_t count) const;
  Stretch next_stretch();
  void plan_ahead(Executor& executor);
  std::shared_ptr<Chunk> chunk_for_window(size_t bytes);
  void start_in_order(Load& load, Executor& executor);
  void start_window(Load& load, Executor& executor);

  const FileSet& files_;
  const Order& order_;
  const WantedBatches wanted_;
  BlockLoader loader_;
  const size_t task_bytes_;

  size_t part_ = 0;  ///< The first part that is not planned yet.
  uint64_t row_ = 0;
  uint64_t end_row_ = 0;
  std::deque<Stretch> planned_;
  size_t planned_bytes_ = 0;
  TaskGroup prefetches_;
  /// The last window's memory. Fresh pages for a large one would cost a third of decoding it.
  struct Spare {
    std::mutex mutex;
    Buffer buffer;
  };
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
  std::deque<Load> loads_;
  size_t loading_bytes_ = 0;
};

}  // namespace rowcast
