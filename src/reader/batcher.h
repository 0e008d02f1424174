// The records of each batch of a pass, before they are decoded.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "order/index.h"
#include "rowcast/read.h"
#include "scan/chunk_stream.h"

namespace rowcast {

/// A place between two batches of a pass.
struct Position {
  uint64_t batch = 0;     ///< The batches before it.
  StreamPosition stream;  ///< Only for a pass with no index.
};

struct BatchEnd {
  size_t rows = 0;  ///< Of this batch, and of those before it in the same Rows.
  Position after;
};

/// One batch, or several in a row. None at the end, when only `empty_rows` is left to tell.
struct Rows {
  std::vector<Piece> pieces;
  std::vector<BatchEnd> ends;
  uint64_t empty_rows = 0;  ///< Dropped on the way here.

  [[nodiscard]] size_t count() const { return ends.empty() ? 0 : ends.back().rows; }
};

class Batcher {
 public:
  virtual ~Batcher() = default;
  /// Each call must ask for a later batch than the last.
  virtual Rows rows_of(uint64_t batch) = 0;
  /// Adds to the last call's rows up to `most` of the next batches, as far as they are already
  /// read.
  virtual void extend(Rows& rows, size_t most) = 0;
};

std::unique_ptr<Batcher> stream_batcher(FileSet& file_set, FileVersions versions,
                                        const ReadOptions& options, Position start);

std::unique_ptr<Batcher> indexed_batcher(FileSet& file_set, std::shared_ptr<const Index> index,
                                         const ReadOptions& options, uint64_t epoch);

}  // namespace rowcast
