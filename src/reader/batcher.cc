#include "reader/batcher.h"

#include <algorithm>

#include "base/shares.h"
#include "scan/packed_block.h"

namespace rowcast {
namespace {

// Small batches are decoded together, up to this many bytes of text and values in a job.
constexpr size_t kJobBytes = size_t{128} << 10;
// A job keeps its records' views and line numbers alive, which outweigh a very short record.
constexpr size_t kRecordOverhead = 32;
// If rows are not counted, a batch over this size grows as they come instead of being preallocated.
constexpr size_t kLargestGuessed = size_t{32} << 20;

}  // namespace

bool Batcher::find_batch() {
  batch_ = wanted_.from(std::max(batch_, least.load()));
  return batch_ < std::min(wanted_.end, bounds_.batches);
}

void Batcher::open_job(const Piece& piece, Pipeline& pipeline) {
  if (!outputs_) {
    const std::optional<uint32_t> pack = files_.options().rows.choice.pack;
    outputs_ = pack ? packed_outputs(*pack) : files_.outputs();
    for (const Output& output : *outputs_) row_size_ += row_bytes(output);
  }
  size_t batches = 1;
  if (wanted_.turn.of == 1 && !has_groups() && piece.count >= 2 * bounds_.batch_size) {
    // Join only batches whose rows are already read, so that none waits for a pipe.
    const size_t bytes = bounds_.batch_size * (row_size_ + piece.bytes() / piece.count + 1);
    batches = std::clamp<size_t>(kJobBytes / bytes, 1, piece.count / bounds_.batch_size);
    batches = std::min<uint64_t>(batches, std::min(wanted_.end, bounds_.batches) - batch_);
  }
  const bool by_piece = batching_.size == Batching::Size::by_piece;
  const BatchBounds bounds = by_piece ? BatchBounds{piece.count} : bounds_;
  auto job = std::make_unique<BatchJob>(outputs_, files_.options(), batching_, bounds,
                                        by_piece ? 0 : batch_, batches);
  job_ = job.get();
  job->empty_rows = std::exchange(empty_rows, 0);
  const size_t rows = job->rows_of(batches);
  const bool is_sized =
      bounds_.is_counted() || by_piece || rows <= kLargestGuessed / std::max<size_t>(row_size_, 1);
  std::tie(capacity_, job_bytes_) = std::pair(is_sized && !has_groups() ? rows : 0, 0);
  batch_ += by_piece ? 0 : batches;
  pipeline.open(std::move(job));
}

// Unused capacity costs only address space, but that may be limited too. The first rows may be far
// shorter than the rest, so the estimate is capped in proportion to the files' size.
size_t Batcher::estimate_rows(size_t rows) const {
  constexpr double kMostGrowth = 8;
  const Progress& progress = *files_.options().progress;
  const bool is_compressed = pieces_[0].chunk->file(pieces_[0].first).compressed;
  const auto total = static_cast<double>(progress.total);
  const auto read = static_cast<double>(is_compressed ? progress.done.load() : job_bytes_);
  const double likely = static_cast<double>(rows) * total / std::max(read, 1.0) * 1.04;
  const double affordable =
      total * kMostGrowth * (is_compressed ? kMostGrowth : 1) / static_cast<double>(row_size_);
  return std::max(static_cast<size_t>(std::min(likely, affordable)), rows + rows / 2);
}

size_t Batcher::estimate_grouped_rows(size_t rows) const {
  const size_t all = job_->rows_of(1);
  const size_t likely = share_start(rows + rows / 4, all, all - job_->lacking_rows() + rows_);
  return std::min(likely, std::max(8 * rows, kLargestGuessed / std::max<size_t>(row_size_, 1)));
}

void Batcher::add_part(bool is_last, Pipeline& pipeline) {
  job_bytes_ += bytes_;
  all_bytes_ += bytes_;
  if (const size_t rows = job_->rows() + records_; rows > capacity_)
    capacity_ = is_last        ? rows
                : has_groups() ? estimate_grouped_rows(rows)
                               : std::min(estimate_rows(rows), job_->rows() + job_->lacking_rows());
  BatchJob::Part* part = &job_->add_part(std::exchange(pieces_, {}), capacity_, is_last);
  rows_ = 0;
  pipeline.hold(std::exchange(bytes_, 0) +
                std::exchange(records_, 0) * (row_size_ + kRecordOverhead));
  pipeline.start([job = job_, part](Engine& engine) { job->decode(*part, engine); });
  if (!is_last) return;
  pipeline.close();
  job_ = nullptr;
}

void Batcher::add(Piece& piece, Pipeline& pipeline) {
  (job_ != nullptr ? job_->empty_rows : empty_rows) += std::exchange(piece.empty_rows, 0);
  if (job_ == nullptr && batching_.size == Batching::Size::by_rows) {
    const uint64_t start = find_batch() ? bounds_.first_row(batch_) : UINT64_MAX;
    piece.drop(std::min<uint64_t>(piece.count, start - piece.row));
  }
  if (piece.count == 0) return;
  if (job_ == nullptr) open_job(piece, pipeline);

  const size_t lacking = job_->lacking_rows() - rows_;
  const Sizes& sizes = files_.options().sizes;
  Piece taken = piece;
  taken.count = std::min(piece.count, lacking);
  // Split a large piece, such as a shuffle window, among several tasks.
  const size_t tasks = taken.bytes() / sizes.task_after(all_bytes_);
  if (tasks >= 2 && batching_.size != Batching::Size::by_piece)
    taken.count = std::max<size_t>(taken.count / tasks, 1);
  piece.drop(taken.count);
  rows_ += taken.count;
  records_ += taken.records();
  bytes_ += taken.bytes();
  const bool is_last = taken.count == lacking;
  pieces_.push_back(std::move(taken));
  // Gather tiny pieces into one task, but start any other at once, while its text is in the cache.
  if (is_last || bytes_ >= sizes.read_block / 16) add_part(is_last, pipeline);
}

// Decode what a whole read has so far, so that a bad record is reported before a later failure.
void Batcher::cut_short(Pipeline& pipeline) {
  if (is_whole() && job_ != nullptr) add_part(true, pipeline);
}

void Batcher::finish(Pipeline& pipeline) {
  if (job_ != nullptr && drop_remainder_) {
    job_->drop();
    pipeline.close();
  } else if (job_ != nullptr) {
    add_part(true, pipeline);
  }
  // With batches of one row, a rank may be left with an empty one.
  while (bounds_.is_counted() && batching_.size == Batching::Size::by_rows && find_batch()) {
    open_job({}, pipeline);
    add_part(true, pipeline);
  }
}

}  // namespace rowcast
