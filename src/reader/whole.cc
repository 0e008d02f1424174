#include "reader/whole.h"

#include <algorithm>
#include <shared_mutex>

#include "infer/widening.h"
#include "scan/scan.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// Few enough to be still in the cache, and so many that Python's lock is seldom waited for.
constexpr size_t kSinkBytes = size_t{4} << 20;

bool suits_sink(std::span<const Field> fields) {
  const auto is_text = [](const Field& field) { return is_string(field.dtype); };
  return std::ranges::any_of(fields, is_text) && std::ranges::none_of(fields, [&](const Field& f) {
           return is_text(f) && f.list && !f.list->length;
         });
}

// Chunks decode straight into their final rows. The arrays grow, when the estimate was short,
// between one job and the next.
class WholeRead {
 public:
  WholeRead(FileSet& file_set, const TextSink& sink)
      : file_set_(file_set),
        on_error_(file_set.options().on_error),
        sink_(suits_sink(file_set.schema()->fields) ? sink : nullptr) {}

  Batch run(Remarks& remarks) {
    remarks = {};
    scan(
        file_set_, [&](const Piece& piece) { return make(piece); },
        [&](ChunkJob& job) { take(static_cast<Part&>(job), remarks); }, remarks.errors);
    if (!builder_) builder_.emplace(file_set_.outputs(), on_error_, 0);
    if (sink_) hand_over_text(rows_);
    return std::move(*builder_).finish(rows_);
  }

  /// For each field, if any is too narrow.
  Misfits misfits;

 private:
  struct Part : ChunkJob {
    void run(Engine& engine) override {
      const std::shared_lock lock(read->moving_);
      if (read->file_set_.options().threads > 1)
        read->builder_->fault_ahead(first_row, piece.count);
      decode(engine, read->on_error_, first_row, to);
    }

    WholeRead* read = nullptr;
    size_t first_row = 0;
    Destination to;
  };

  std::unique_ptr<ChunkJob> make(const Piece& piece) {
    auto part = std::make_unique<Part>();
    part->read = this;
    part->first_row = std::exchange(rows_, rows_ + piece.count);
    bytes_ += piece.bytes();
    if (!builder_ || rows_ > builder_->capacity()) {
      const size_t rows = estimate_rows(piece.chunk->file(piece.first).compressed);
      const std::scoped_lock lock(moving_);
      if (builder_) {
        builder_->reserve(std::max(rows, rows_ + rows_ / 2), part->first_row);
      } else {
        builder_.emplace(file_set_.outputs(), on_error_, rows, BatchBuilder::Lifetime::together);
      }
    }
    part->to.rows = builder_->rows();
    return part;
  }

  // Room that is never written costs only address space.
  [[nodiscard]] size_t estimate_rows(bool compressed) const {
    const Progress& progress = *file_set_.options().progress;
    const auto read =
        static_cast<double>(std::max<uint64_t>(compressed ? progress.done.load() : bytes_, 1));
    const double scale = std::clamp(static_cast<double>(progress.total) / read, 1.0, 1e5);
    return static_cast<size_t>(static_cast<double>(rows_) * scale * 1.04) + 1;
  }

  void take(Part& part, Remarks& remarks) {
    remarks.nulls.resize(std::max(remarks.nulls.size(), part.to.nulls.size()));
    for (size_t i = 0; i < part.to.nulls.size(); ++i)
      remarks.nulls[i].insert(remarks.nulls[i].end(), part.to.nulls[i].begin(),
                              part.to.nulls[i].end());
    remarks.bad_rows.insert(remarks.bad_rows.end(), part.to.bad_rows.begin(),
                            part.to.bad_rows.end());
    merge_misfits(misfits, part.to.misfits);
    builder_.value().absorb(part.to);
    kept_bytes_ += part.bytes;
    if (sink_ && kept_bytes_ >= kSinkBytes) hand_over_text(part.first_row + part.piece.count);
  }

  void hand_over_text(size_t end_row) {
    const std::shared_lock lock(moving_);
    const Batch text = builder_.value().release_text(end_row);
    // After a misfit the files will be read again.
    if (misfits.empty()) sink_(text, !std::exchange(handed_over_, true));
    kept_bytes_ = 0;
  }

  FileSet& file_set_;
  const OnError on_error_;
  const TextSink sink_;
  std::optional<BatchBuilder> builder_;
  std::shared_mutex moving_;
  size_t rows_ = 0;
  uint64_t bytes_ = 0;
  size_t kept_bytes_ = 0;  ///< Of the chunks whose text the sink has not had.
  bool handed_over_ = false;
};

}  // namespace

Batch read_whole(const Inputs& inputs, const Schema& schema, const FileSetOptions& options,
                 Remarks& remarks, const TextSink& sink) {
  FileSet file_set(inputs, SchemaData::of(schema), options);
  Batch batch = WholeRead(file_set, sink).run(remarks);
  remarks.notices = options.notices->take();
  return batch;
}

Batch read_inferring(const Inputs& inputs, const Inference& inference, FileSetOptions options,
                     Remarks& remarks, const TextSink& sink) {
  options.keep_streams = true;
  if (inference.label) {
    // Which columns are features is known only once every cell has been seen.
    const Schema schema = infer_from_everything(inputs, inference, options);
    SchemaData data = *SchemaData::of(schema);
    if (inference.has_nulls) adapt_to_table(data);
    return read_whole(inputs, SchemaData::make(std::move(data)), options, remarks, sink);
  }
  Batch batch;
  widen_until_all_fit(inputs, inference, options, [&](FileSet& file_set) {
    batch = {};
    WholeRead read(file_set, sink);
    batch = read.run(remarks);
    return std::move(read.misfits);
  });
  remarks.notices = options.notices->take();
  return batch;
}

}  // namespace rowcast
