#include "reader/batch_job.h"

#include <algorithm>

#include "column/groups.h"
#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "scan/packed_block.h"

namespace rowcast {

namespace {

// Small enough to be still in the cache, and large enough that the GIL is seldom needed.
constexpr size_t kSinkBytes = size_t{4} << 20;
// With more parts than this not yet absorbed, a thread waits its turn to absorb them.
constexpr size_t kLongestBacklog = 64;

}  // namespace

ColumnBatch empty_batch(Outputs outputs, OnError on_error, const RowChoice& choice) {
  if (choice.pack) outputs = packed_outputs(*choice.pack);
  ColumnBatch batch = BatchBuilder(std::move(outputs), on_error).finish(0);
  if (!choice.group.empty()) arrange_groups(batch, {}, choice.group_length);
  return batch;
}

BatchJob::BatchJob(Outputs outputs, const FileSetOptions& options, const Batching& batching,
                   const BatchBounds& bounds, uint64_t first_batch, size_t batches)
    : batching_(batching),
      on_error_(options.on_error),
      policy_(on_error_ == OnError::raise && batches > 1 ? OnError::skip : on_error_),
      has_threads_(options.threads > 1),
      bounds_(bounds),
      first_batch_(first_batch),
      batches_(batches),
      has_groups_(!options.rows.choice.group.empty()),
      group_length_(options.rows.choice.group_length),
      packs_(options.rows.choice.pack.has_value()),
      builder_(std::in_place, std::move(outputs), policy_,
               batching.size == Batching::Size::by_rows ? BatchBuilder::Lifetime::apart
                                                        : BatchBuilder::Lifetime::together,
               batching.sink ? BatchBuilder::Text::released : BatchBuilder::Text::kept) {}

size_t BatchJob::rows_of(size_t batches) const {
  return bounds_.first_row(first_batch_ + batches) - bounds_.first_row(first_batch_);
}

size_t BatchJob::batch_of(size_t row) const {
  if (has_groups_) return 0;
  return bounds_.batch_of(bounds_.first_row(first_batch_) + row) - first_batch_;
}

BatchJob::Part& BatchJob::add_part(std::vector<Piece> pieces, size_t capacity, bool is_last) {
  const std::scoped_lock lock(listing_);
  Part& part = parts_.emplace_back();
  part.to = builder_.value().destination(rows_);
  part.to.batch_rows = batching_.size == Batching::Size::by_rows ? capacity : 0;
  for (const Piece& piece : pieces) {
    part.rows += piece.records();
    const std::vector<uint32_t>& starts = piece.chunk->group_starts;
    for (size_t i = piece.first; has_groups_ && i < piece.first + piece.count; ++i)
      group_sizes_.push_back(starts[i + 1] - starts[i]);
    bytes_since_sink_ += piece.bytes();
  }
  rows_ += part.rows;
  part.pieces = std::move(pieces);
  part.capacity = capacity;
  part.calls_sink = batching_.sink && (is_last || bytes_since_sink_ >= kSinkBytes);
  if (part.calls_sink) {
    bytes_since_sink_ = 0;
    builder_.value().start_new_text();
  }
  unfinished_ += is_last ? 0 : 1;
  return part;
}

void BatchJob::note_positions(Part& part) const {
  size_t row = part.to.first_row;
  for (const Piece& piece : part.pieces) {
    const Chunk& chunk = *piece.chunk;
    if (!chunk.order.empty() || has_groups_ || packs_) return;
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

void BatchJob::decode(Part& part, Engine& engine) try {
  BatchBuilder& builder = builder_.value();
  const RowRange rows{part.to.first_row, part.rows};
  std::shared_lock staying(moving_);
  if (builder.capacity() < rows.first + rows.count) {
    staying.unlock();
    if (const std::scoped_lock lock(moving_); builder.capacity() < part.capacity)
      builder.reserve(part.capacity);
    staying.lock();
  }
  if (has_threads_ && batching_.size == Batching::Size::whole) builder.fault_ahead(rows);
  if (batching_.sink) builder.keep_text_apart(part.to, part.rows);
  if (!has_threads_) builder.lend_levels(part.to);
  if (batching_.inspect) part.inspector = batching_.inspect();
  const ReportOf report_of = [&](size_t row) -> ErrorReport& { return part.errors[batch_of(row)]; };
  packs_ ? unpack_rows(part.pieces, part.to, report_of)
         : decode_pieces(engine, part.pieces, policy_, part.to, part.inspector.get(), report_of);
  staying.unlock();
  if (policy_ == OnError::raise && !part.to.bad_rows.empty()) failed_ = true;
  note_positions(part);
  part.pieces.clear();

  std::unique_lock listing(listing_);
  part.is_decoded = true;
  const bool must_wait = parts_.size() > kLongestBacklog;
  listing.unlock();
  std::unique_lock absorbing(absorbing_, std::try_to_lock);
  if (!absorbing && must_wait) absorbing.lock();
  if (absorbing) absorb_parts();
  absorbing = {};
  if (--unfinished_ == 0) finish();
} catch (...) {
  failed_ = true;
  throw;
}

void BatchJob::absorb_parts() {
  for (std::unique_lock listing(listing_); !parts_.empty() && parts_[0].is_decoded;
       listing.lock()) {
    Part part = std::move(parts_[0]);
    parts_.pop_front();
    listing.unlock();
    builder_.value().absorb(part.to);
    if (has_groups_ && policy_ == OnError::skip)
      skipped_.insert(skipped_.end(), part.to.bad_rows.begin(), part.to.bad_rows.end());
    for (const auto& [batch, errors] : part.errors) merge_errors(errors_[batch], errors);
    ends_.insert(ends_.end(), part.ends.begin(), part.ends.end());
    last_ = part.last.value_or(last_);
    if (part.inspector) inspectors_.push_back(std::move(part.inspector));
    if (!batching_.sink || failed_) continue;
    for_sink_.push_back(builder_.value().release_text(part.to, part.rows));
    if (part.calls_sink)
      batching_.sink(std::exchange(for_sink_, {}), !std::exchange(has_called_sink_, true));
  }
}

void BatchJob::finish() {
  absorb_parts();
  ends_.resize(batches_, last_);
  if (!failed_) whole_ = std::move(builder_.value()).finish(rows_);
  builder_.reset();
  if (!failed_ && inspectors_.size() == 1) inspectors_[0]->look_at_batch(whole_);
  if (!failed_ && has_groups_) finish_groups();
  if (batches_ == 1) return;
  allocators_.reserve(whole_.columns.size());
  for (const Output& output : *whole_.outputs)
    allocators_.push_back(sharing_blocks(rows_ * row_bytes(output) + 2 * kAlignment * batches_));
}

void BatchJob::finish_groups() {
  auto skipped = skipped_.begin();
  size_t end = 0;
  for (uint32_t& size : group_sizes_) {
    for (end += size; skipped != skipped_.end() && *skipped < end; ++skipped) --size;
  }
  std::erase(group_sizes_, 0);
  if (const uint64_t cut = arrange_groups(whole_, group_sizes_, group_length_); cut != 0)
    errors_[0].cut_rows = cut;
}

BatchJob::Result BatchJob::take() {
  for (const auto& inspector : std::exchange(inspectors_, {})) {
    if (!failed_) inspector->conclude();
  }
  const size_t index = taken_++;
  const auto found = errors_.find(index);
  const ErrorReport* errors = found != errors_.end() ? &found->second : nullptr;
  size_t rows = std::min(rows_of(index + 1), rows_) - rows_of(index);
  if (errors != nullptr && on_error_ != OnError::mask && !packs_) rows -= errors->count;
  const RowRange range{std::exchange(taken_rows_, taken_rows_ + rows), rows};
  return {batches_ == 1 ? std::move(whole_) : slice(whole_, range, allocators_),
          {first_batch_ + index + 1, ends_[index]},
          errors};
}

}  // namespace rowcast
