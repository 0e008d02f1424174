#include "reader/batch_job.h"

#include <algorithm>

#include "scan/pieces.h"

namespace rowcast {

BatchJob::BatchJob(Rows rows, Outputs outputs, OnError on_error)
    : rows_(std::move(rows)), outputs_(std::move(outputs)), on_error_(on_error) {}

void BatchJob::run(Engine& engine) {
  const std::vector<Piece> pieces = std::move(rows_.pieces);
  if (is_end()) return;
  if (rows_.empty_rows != 0) errors_[0].empty_rows = rows_.empty_rows;
  // A bad record spoils only its own batch, so those after it are still decoded.
  const OnError policy =
      on_error_ == OnError::raise && rows_.ends.size() > 1 ? OnError::skip : on_error_;
  BatchBuilder builder(outputs_, policy, rows_.count());
  Destination to{.rows = builder.rows(), .batch_rows = rows_.count()};
  decode_pieces(engine, pieces, policy, 0, to, [&](size_t row) -> ErrorReport& {
    return errors_[std::ranges::upper_bound(rows_.ends, row, {}, &BatchEnd::rows) -
                   rows_.ends.begin()];
  });
  const bool stopped = policy == OnError::raise && !to.bad_rows.empty();
  builder.absorb(to);
  cutter_ = {stopped ? Batch() : std::move(builder).finish(rows_.count()), rows_.ends.size()};
}

BatchJob::Result BatchJob::take() {
  const size_t index = taken_++;
  const auto found = errors_.find(index);
  const ErrorReport* errors = found != errors_.end() ? &found->second : nullptr;
  size_t rows = rows_.ends[index].rows - (index == 0 ? 0 : rows_.ends[index - 1].rows);
  if (errors != nullptr && on_error_ != OnError::mask) rows -= errors->count;
  return {cutter_.take(rows), rows_.ends[index].after, errors};
}

}  // namespace rowcast
