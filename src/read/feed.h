// The records of each batch of a pass, before they are decoded.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "read/chunk_stream.h"
#include "read/order/index.h"
#include "rowcast/read.h"

namespace rowcast {

/// A place between two batches of a pass.
struct Position {
  uint64_t batch = 0;     ///< The batches before it.
  StreamPosition stream;  ///< Only for a pass with no index.
};

struct Rows {
  std::vector<Piece> pieces;
  size_t count = 0;
  uint64_t empty_rows = 0;  ///< Dropped on the way here.
  bool is_batch = true;     ///< False at the end, when only `empty_rows` is left to tell.
  Position after;
};

class Feed {
 public:
  virtual ~Feed() = default;
  /// Each call must ask for a later batch than the last.
  virtual Rows rows_of(uint64_t batch) = 0;
};

std::unique_ptr<Feed> stream_feed(Corpus& corpus, Stamps stamps, const ReadOptions& options,
                                  Position start);

std::unique_ptr<Feed> indexed_feed(Corpus& corpus, std::shared_ptr<const Index> index,
                                   const ReadOptions& options, uint64_t epoch);

}  // namespace rowcast
