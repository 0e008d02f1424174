#include "reader/pass.h"

#include "base/fork_safe.h"
#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "reader/batcher.h"
#include "reader/indexed_pieces.h"
#include "scan/chosen_pieces.h"

namespace rowcast {
namespace {

constexpr size_t kInflatedAhead = size_t{48} << 20;
// For a caller that waits for all of the rows.
constexpr size_t kInflatedFarAhead = size_t{512} << 20;

std::unique_ptr<PieceSource> source_for(const PassSetup& setup, const PassPosition& start,
                                        const WantedBatches& wanted,
                                        const std::set<size_t>& abandoned) {
  if (setup.order) return std::make_unique<IndexedPieces>(*setup.files, *setup.order, wanted);
  // With no known position, start at the top. Rows before batch 0 get negative numbers, by unsigned
  // wraparound.
  const bool is_known = start.stream.file != 0 || start.stream.text.offset != 0;
  const uint64_t row = is_known
                           ? start.batch * setup.options.batch_size
                           : setup.failed_batches * setup.options.batch_size - setup.rows_before;
  auto stream = std::make_unique<StreamedPieces>(
      *setup.files, setup.versions, start.stream, row,
      setup.batching.size == Batching::Size::by_rows ? kInflatedAhead : kInflatedFarAhead);
  stream->abandon_on_failure(abandoned);
  const RowChoice& choice = setup.options.choice;
  if (choice.filters.empty() && !choice.limit) return stream;
  const uint64_t kept_before =
      is_known ? setup.rows_before + (start.batch - setup.failed_batches) * setup.options.batch_size
               : 0;
  return std::make_unique<ChosenPieces>(*setup.files, std::move(stream), row, kept_before);
}

}  // namespace

struct Pass::Running {
  Running(const PassSetup& setup, const PassPosition& start, const WantedBatches& batches,
          const std::set<size_t>& abandoned)
      : wanted(batches),
        source(source_for(setup, start, wanted, abandoned)),
        batcher(*setup.files, setup.batching,
                setup.order ? setup.order->bounds() : BatchBounds{setup.options.batch_size}, wanted,
                setup.options.drop_remainder),
        pipeline(*source, batcher, setup.files->options().threads) {}

  WantedBatches wanted;
  std::unique_ptr<PieceSource> source;
  Batcher batcher;
  Pipeline pipeline;
};

Pass::Pass(PassSetup setup, PassPosition start)
    : setup_(std::move(setup)), position_(start), forks_(count_forks()) {
  const bool is_first =
      setup_.options.shard.value_or(Shard()).rank + setup_.turn.mine + start.batch == 0;
  if (!setup_.order || !is_first) return;
  const Index& index = setup_.order->index();
  errors_.empty_rows = index.empty_rows;
  errors_.count = index.unread_bad_records;
  if (errors_.count != 0) errors_.causes["in a block with no token"] = errors_.count;
}

Pass::~Pass() { forget_threads_of_parent(); }

// After a fork the threads are gone and their locks may be held, so the pipeline is leaked.
void Pass::forget_threads_of_parent() {
  if (std::exchange(forks_, count_forks()) != count_forks()) [[maybe_unused]]
    const Running* leaked = running_.release();
}

// Others take the batches in between, so reading far ahead would mostly read theirs.
void Pass::jump_to(uint64_t batch) {
  if (!setup_.order && setup_.find_order)
    setup_.order = std::exchange(setup_.find_order, nullptr)();
  if (!setup_.order || setup_.order->shuffles() || !setup_.order->units().all_seek()) return;
  running_.reset();
  position_.batch = batch;
  run_length_ = 1;
}

void Pass::accept(std::unique_ptr<Job> job) {
  job_.reset(static_cast<BatchJob*>(job.release()));
  if (job_) errors_.empty_rows += job_->empty_rows;
}

void Pass::wait_for_job(uint64_t least) {
  forget_threads_of_parent();
  job_.reset();
  if (least > position_.batch) jump_to(least);
  try {
    if (!running_) {
      const uint64_t begin = setup_.order ? std::max(position_.batch, least) : position_.batch;
      const WantedBatches wanted{
          begin, std::min(begin + std::min(run_length_, UINT64_MAX - begin), setup_.end_batch),
          setup_.turn};
      running_ = std::make_unique<Running>(setup_, position_, wanted, abandoned_files_);
    }
    running_->batcher.least = least;
    accept(running_->pipeline.next());
  } catch (...) {
    failed_file_ = running_ ? running_->pipeline.failed_file() : std::nullopt;
    running_.reset();
    throw;
  }
  if (job_) return;
  errors_.empty_rows += running_->batcher.empty_rows;
  ended_ = !setup_.order ||
           running_->wanted.end >= std::min(setup_.order->bounds().batches, setup_.end_batch);
  if (!ended_) run_length_ *= 2;
  running_.reset();
}

void Pass::pass_over_failure(uint64_t batch) {
  if (position_.batch > batch) return;
  if (!setup_.order) {
    // End the pass if no file is to blame, or if the same file fails again.
    ended_ = !failed_file_ || !abandoned_files_.insert(*failed_file_).second;
    setup_.failed_batches += batch + 1 - position_.batch;
    setup_.find_order = nullptr;
  }
  position_.batch = batch + 1;
}

PassPosition Pass::position_after(uint64_t batch) {
  position_.batch = batch;
  run_length_ = 1;
  wait_for_job(batch);
  return job_->take().after;
}

bool Pass::has_batch_ready() {
  if (job_ && job_->has_more()) return true;
  forget_threads_of_parent();
  if (running_) accept(running_->pipeline.next_if_ready());
  return job_ && job_->has_more();
}

std::optional<ColumnBatch> Pass::next(uint64_t least) {
  while (!ended_) {
    if (!job_ || !job_->has_more()) {
      wait_for_job(least);
      continue;
    }
    auto [batch, after, errors] = job_->take();
    // Where blocks are left out, a chunk's offsets are not those of its file.
    const bool has_position =
        setup_.has_positions && !(setup_.order && setup_.order->index().marking.filters);
    position_ = {after.batch, has_position ? after.stream : FilePosition()};
    if (position_.batch <= least) continue;
    if (errors != nullptr) {
      if (setup_.options.on_error == OnError::raise && errors->count != 0)
        throw DecodeError(errors->examples[0]);
      merge_errors(errors_, *errors);
    }
    return std::move(batch);
  }
  return std::nullopt;
}

}  // namespace rowcast
