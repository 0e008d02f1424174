#include "scan/scan.h"

#include "decode/errors/explain.h"
#include "scan/pieces.h"
#include "scan/streamed_pieces.h"

namespace rowcast {
namespace {

class JobForEachPiece : public JobMaker {
 public:
  explicit JobForEachPiece(const MapPiece& map) : map_(map) {}

  void add(Piece& piece, Pipeline& pipeline) override {
    empty_rows += piece.empty_rows;
    if (piece.count == 0) return;
    std::unique_ptr<ChunkJob> made = map_(piece);
    ChunkJob& job = *made;
    job.piece = std::exchange(piece, {});
    pipeline.open(std::move(made));
    pipeline.hold(job.piece.bytes());
    pipeline.start([&job](Engine& engine) { job.run(engine); });
    pipeline.close();
  }
  void finish(Pipeline& /*pipeline*/) override {}

  uint64_t empty_rows = 0;

 private:
  const MapPiece& map_;
};

}  // namespace

void ChunkJob::decode(Engine& engine, OnError on_error, size_t first_row, Destination& to) {
  decode_pieces(engine, {&piece, 1}, on_error, first_row, to,
                [&](size_t) -> ErrorReport& { return errors; });
  piece.chunk.reset();
}

void BatchChunkJob::prepare(FileSet& files) {
  outputs = files.outputs();
  on_error = files.options().on_error;
}

void BatchChunkJob::run(Engine& engine) {
  plan = piece.chunk->file(piece.first).plan;
  BatchBuilder builder(outputs, on_error, piece.count, BatchBuilder::Lifetime::together);
  Destination to{.rows = builder.rows()};
  if (counts_missing) to.missing.resize(outputs->size());
  decode(engine, on_error, 0, to);
  if (on_error == OnError::raise && errors.count != 0) return;
  builder.absorb(to);
  use(std::move(builder).finish(piece.count), to);
}

void scan(FileSet& files, const MapPiece& map, const std::function<void(ChunkJob&)>& reduce,
          ErrorReport& errors) {
  constexpr size_t kInflatedAhead = size_t{512} << 20;
  StreamedPieces stream(files, files.begin_pass(), {}, 0, kInflatedAhead);
  JobForEachPiece maker(map);
  Pipeline pipeline(stream, maker, files.options().threads);
  while (const std::unique_ptr<Job> done = pipeline.next()) {
    auto& job = static_cast<ChunkJob&>(*done);
    if (files.options().on_error == OnError::raise && job.errors.count != 0)
      throw DecodeError(job.errors.examples[0]);
    merge_errors(errors, job.errors);
    reduce(job);
  }
  errors.empty_rows += maker.empty_rows;
}

}  // namespace rowcast
