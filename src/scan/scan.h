// A pass over all of the files' records whose unit is a piece, for work that has no use for
// batches.
#pragma once

#include <functional>
#include <memory>

#include "scan/file_set.h"
#include "scan/pipeline.h"

namespace rowcast {

struct ChunkJob : Job {
  virtual void run(Engine& engine) = 0;
  /// Decodes the piece, and lets go of its text.
  void decode(Engine& engine, OnError on_error, size_t first_row, Destination& to);

  Piece piece;
  ErrorReport errors;
};

/// Decodes its piece to a batch of its own, and hands that to `use` on the same thread.
struct BatchChunkJob : ChunkJob {
  void prepare(FileSet& files);
  void run(Engine& engine) final;
  virtual void use(const Batch& batch, const Destination& to) = 0;

  Outputs outputs;
  std::shared_ptr<const Plan> plan;
  OnError on_error = OnError::raise;
  bool counts_missing = false;
};

using MapPiece = std::function<std::unique_ptr<ChunkJob>(const Piece&)>;

/// Calls `map` for each piece, runs its job on any thread, and calls `reduce` with that on the
/// caller's. Both go in file order. Throws for a bad record, or adds it to `errors`.
void scan(FileSet& files, const MapPiece& map, const std::function<void(ChunkJob&)>& reduce,
          ErrorReport& errors);

}  // namespace rowcast
