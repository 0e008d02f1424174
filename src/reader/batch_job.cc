#include "reader/batch_job.h"

#include <algorithm>

#include "decode/errors/explain.h"
#include "scan/pieces.h"

namespace rowcast {

BatchJob::BatchJob(Outputs outputs, OnError on_error, const BatchBounds& bounds,
                   uint64_t first_batch, size_t batches)
    : outputs_(std::move(outputs)),
      on_error_(on_error),
      policy_(on_error == OnError::raise && batches > 1 ? OnError::skip : on_error),
      bounds_(bounds),
      first_batch_(first_batch),
      batches_(batches) {}

size_t BatchJob::rows_of(size_t batches) const {
  return bounds_.first_row(first_batch_ + batches) - bounds_.first_row(first_batch_);
}

size_t BatchJob::batch_of(size_t row) const {
  return bounds_.batch_of(bounds_.first_row(first_batch_) + row) - first_batch_;
}

BatchJob::Part& BatchJob::add_part(std::vector<Piece> pieces, bool is_last) {
  Part& part = parts_.emplace_back();
  part.first_row = rows_;
  for (const Piece& piece : pieces) rows_ += piece.count;
  part.pieces = std::move(pieces);
  unfinished_ += is_last ? 0 : 1;
  return part;
}

void BatchJob::note_positions(Part& part) const {
  size_t row = part.first_row;
  for (const Piece& piece : part.pieces) {
    const Chunk& chunk = *piece.chunk;
    if (!chunk.order.empty()) return;
    const auto after = [&](size_t rows) {
      return FilePosition{chunk.files[0].file->index, chunk.position_of(piece.first + rows)};
    };
    for (size_t end = batch_of(row) + 1; end <= batches_ && rows_of(end) <= row + piece.count;
         ++end)
      part.ends.push_back(after(rows_of(end) - row));
    part.last = after(piece.count);
    row += piece.count;
  }
}

void BatchJob::decode(Part& part, Engine& engine) {
  {
    const std::scoped_lock lock(allocating_);
    if (!builder_) builder_.emplace(outputs_, policy_, capacity_);
    part.to = {.rows = builder_->rows(), .batch_rows = capacity_};
  }
  decode_pieces(engine, part.pieces, policy_, part.first_row, part.to,
                [&](size_t row) -> ErrorReport& { return part.errors[batch_of(row)]; });
  note_positions(part);
  part.pieces.clear();
  if (--unfinished_ == 0) finish();
}

void BatchJob::finish() {
  BatchBuilder& builder = builder_.value();
  FilePosition last;
  for (Part& part : parts_) {
    builder.absorb(part.to);
    for (const auto& [batch, errors] : part.errors) merge_errors(errors_[batch], errors);
    ends_.insert(ends_.end(), part.ends.begin(), part.ends.end());
    last = part.last.value_or(last);
  }
  ends_.resize(batches_, last);
  const bool stopped = policy_ == OnError::raise && !errors_.empty();
  cutter_ = {stopped ? Batch() : std::move(builder).finish(rows_), batches_};
  builder_.reset();
  parts_.clear();
}

BatchJob::Result BatchJob::take() {
  const size_t index = taken_++;
  const auto found = errors_.find(index);
  const ErrorReport* errors = found != errors_.end() ? &found->second : nullptr;
  size_t rows = std::min(rows_of(index + 1), rows_) - rows_of(index);
  if (errors != nullptr && on_error_ != OnError::mask) rows -= errors->count;
  return {cutter_.take(rows), {first_batch_ + index + 1, ends_[index]}, errors};
}

}  // namespace rowcast
