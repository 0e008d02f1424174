#include "read/whole.h"

#include <algorithm>
#include <shared_mutex>

#include "read/chunk_jobs.h"
#include "read/pieces.h"
#include "read/widening.h"

namespace rowcast {
namespace {

// Chunks decode straight into their final rows. The arrays grow, when the estimate was short,
// between one job and the next.
class WholeRead {
 public:
  explicit WholeRead(Corpus& corpus) : corpus_(corpus), on_error_(corpus.options().on_error) {}

  Batch run(Remarks& remarks) {
    remarks.errors = {};
    run_chunk_jobs(
        corpus_, [&](const Chunk& chunk) { return make(chunk); },
        [&](ChunkJob& job) { take(static_cast<Part&>(job)); }, remarks.errors);
    remarks.notices = corpus_.take_notices();
    if (!builder_) builder_.emplace(corpus_.outputs(), on_error_, 0);
    return std::move(*builder_).finish(rows_);
  }

  /// For each field, if any is too narrow.
  std::vector<Evidence> misfits;

 private:
  struct Part : ChunkJob {
    void run(Engine& engine) override {
      const std::shared_lock lock(read->moving_);
      if (read->corpus_.options().threads > 1) read->builder_->fault_ahead(first_row, piece.count);
      decode_pieces(engine, {&piece, 1}, read->on_error_, first_row, to, errors);
      piece = {};
    }

    WholeRead* read = nullptr;
    size_t first_row = 0;
    Destination to;
  };

  std::unique_ptr<ChunkJob> make(const Chunk& chunk) {
    auto part = std::make_unique<Part>();
    part->read = this;
    part->first_row = std::exchange(rows_, rows_ + chunk.records.size());
    bytes_ += chunk.bytes;
    if (!builder_ || rows_ > builder_->capacity()) {
      const size_t rows = estimate_rows(chunk.files[0]->compressed);
      const std::scoped_lock lock(moving_);
      if (builder_) {
        builder_->reserve(std::max(rows, rows_ + rows_ / 2), part->first_row);
      } else {
        builder_.emplace(corpus_.outputs(), on_error_, rows, BatchBuilder::Lifetime::together);
      }
    }
    part->to.rows = builder_->rows();
    return part;
  }

  // Room that is never written costs only address space.
  [[nodiscard]] size_t estimate_rows(bool compressed) const {
    const Progress& progress = *corpus_.options().progress;
    const auto read =
        static_cast<double>(std::max<uint64_t>(compressed ? progress.done.load() : bytes_, 1));
    const double scale = std::clamp(static_cast<double>(progress.total) / read, 1.0, 1e5);
    return static_cast<size_t>(static_cast<double>(rows_) * scale * 1.04) + 1;
  }

  void take(Part& part) {
    merge_misfits(misfits, part.to.misfits);
    builder_.value().absorb(part.to);
  }

  Corpus& corpus_;
  const OnError on_error_;
  std::optional<BatchBuilder> builder_;
  std::shared_mutex moving_;
  size_t rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

Batch read_whole(const Inputs& inputs, const Schema& schema, const CorpusOptions& options,
                 Remarks& remarks) {
  Corpus corpus(inputs, SchemaData::of(schema), options);
  return WholeRead(corpus).run(remarks);
}

Batch read_inferring(const Inputs& inputs, const Dialect& dialect, CorpusOptions options,
                     Remarks& remarks) {
  options.keep_streams = true;
  Batch batch;
  widen_until_all_fit(inputs, dialect, options, [&](Corpus& corpus) {
    batch = {};
    WholeRead read(corpus);
    batch = read.run(remarks);
    return std::move(read.misfits);
  });
  return batch;
}

}  // namespace rowcast
