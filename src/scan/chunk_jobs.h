// A pass whose unit is a chunk, for work that has no use for batches.
#pragma once

#include <functional>
#include <memory>

#include "scan/file_set.h"
#include "scan/pipeline.h"

namespace rowcast {

struct ChunkJob : Job {
  /// Decodes the piece, and lets go of its text.
  void decode(Engine& engine, OnError on_error, size_t first_row, Destination& to);

  Piece piece;
  ErrorReport errors;
};

/// Decodes its chunk to a batch of its own, and hands that to `use` on the same thread.
struct BatchChunkJob : ChunkJob {
  void prepare(FileSet& file_set);
  void run(Engine& engine) final;
  virtual void use(const Batch& batch, const Destination& to) = 0;

  Outputs outputs;
  std::shared_ptr<const Plan> plan;
  OnError on_error = OnError::raise;
  bool counts_missing = false;
};

/// Calls `make` for each chunk, and `take` for each job that has run, both in file order.
/// Throws for a bad record, or adds it to `errors`.
void run_chunk_jobs(FileSet& file_set,
                    const std::function<std::unique_ptr<ChunkJob>(const Chunk&)>& make,
                    const std::function<void(ChunkJob&)>& take, ErrorReport& errors);

}  // namespace rowcast
