#include "scan/chunk_jobs.h"

#include "decode/errors/explain.h"
#include "scan/chunk_stream.h"
#include "scan/pieces.h"

namespace rowcast {

void ChunkJob::decode(Engine& engine, OnError on_error, size_t first_row, Destination& to) {
  decode_pieces(engine, {&piece, 1}, on_error, first_row, to,
                [&](size_t) -> ErrorReport& { return errors; });
  piece.chunk.reset();
}

void BatchChunkJob::prepare(FileSet& file_set) {
  outputs = file_set.outputs();
  on_error = file_set.options().on_error;
}

void BatchChunkJob::run(Engine& engine) {
  plan = piece.chunk->files[0]->plan;
  BatchBuilder builder(outputs, on_error, piece.count, BatchBuilder::Lifetime::together);
  Destination to{.rows = builder.rows()};
  if (counts_missing) to.missing.resize(outputs->size());
  decode(engine, on_error, 0, to);
  if (on_error == OnError::raise && errors.count != 0) return;
  builder.absorb(to);
  use(std::move(builder).finish(piece.count), to);
}

void run_chunk_jobs(FileSet& file_set,
                    const std::function<std::unique_ptr<ChunkJob>(const Chunk&)>& make,
                    const std::function<void(ChunkJob&)>& take, ErrorReport& errors) {
  constexpr size_t kInflatedAhead = size_t{512} << 20;
  ChunkStream stream(file_set, file_set.begin_pass(), {}, kInflatedAhead);
  uint64_t empty_rows = 0;
  const auto make_job = [&]() -> std::unique_ptr<Job> {
    while (std::shared_ptr<const Chunk> chunk = stream.next()) {
      empty_rows += chunk->records.empty_rows;
      if (chunk->records.size() == 0) continue;
      std::unique_ptr<ChunkJob> job = make(*chunk);
      job->bytes = chunk->bytes;
      job->piece = {chunk, 0, chunk->records.size()};
      return job;
    }
    return nullptr;
  };
  Pipeline pipeline(make_job, file_set.options().threads, file_set.is_foreign());
  while (const std::unique_ptr<Job> done = pipeline.next()) {
    auto& job = static_cast<ChunkJob&>(*done);
    if (file_set.options().on_error == OnError::raise && job.errors.count != 0)
      throw DecodeError(job.errors.examples[0]);
    merge_errors(errors, job.errors);
    take(job);
  }
  errors.empty_rows += empty_rows;
}

}  // namespace rowcast
