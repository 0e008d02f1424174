#include "reader/pass.h"

#include <unistd.h>

#include "decode/errors/explain.h"

namespace rowcast {
namespace {

// Batches of less text and values than this are decoded together, up to this much.
constexpr size_t kJobBytes = size_t{128} << 10;

}  // namespace

struct Pass::Running {
  Running(const PassSetup& given, Position start)
      : setup(given),
        batcher(setup.index
                    ? indexed_batcher(*setup.file_set, setup.index, setup.options, setup.epoch)
                    : stream_batcher(*setup.file_set, setup.versions, setup.options, start)),
        next_batch(start.batch),
        pipeline([this] { return make_job(); }, setup.file_set->options().threads,
                 setup.file_set->is_foreign()) {}

  std::unique_ptr<Job> make_job() {
    if (ended) return nullptr;
    const auto [mine, of] = setup.turn;
    uint64_t batch = std::max(next_batch, least.load());
    batch += (mine + of - batch % of) % of;
    Rows rows = batcher->rows_of(batch);
    ended = rows.ends.empty();
    size_t bytes = ended ? 0 : bytes_of(rows);
    if (of == 1 && bytes != 0 && 2 * bytes < kJobBytes) {
      batcher->extend(rows, kJobBytes / bytes - 1);
      bytes *= rows.ends.size();
    }
    next_batch = batch + rows.ends.size();
    auto job = std::make_unique<BatchJob>(std::move(rows), outputs, setup.options.on_error);
    job->bytes = bytes;
    return job;
  }

  size_t bytes_of(const Rows& rows) {
    if (!outputs) {
      outputs = setup.file_set->outputs();
      for (const Output& output : *outputs) row_size += row_bytes(output);
    }
    size_t bytes = rows.count() * row_size;
    for (const auto& [chunk, first, count] : rows.pieces)
      bytes += chunk->bytes * count / chunk->records.size();
    return bytes;
  }

  const PassSetup& setup;
  std::unique_ptr<Batcher> batcher;
  Outputs outputs;
  size_t row_size = 0;
  uint64_t next_batch;
  std::atomic<uint64_t> least = 0;
  bool ended = false;
  Pipeline pipeline;
};

Pass::Pass(PassSetup setup, Position start)
    : setup_(std::move(setup)), position_(start), process_(getpid()) {}

Pass::~Pass() { forget_threads_of_parent(); }

// After a fork the threads are gone and their locks may be held, so none of it can be touched.
void Pass::forget_threads_of_parent() {
  const pid_t process = getpid();
  if (std::exchange(process_, process) != process) [[maybe_unused]]
    const Running* leaked = running_.release();
}

void Pass::wait_for_job(uint64_t least) {
  forget_threads_of_parent();
  job_.reset();
  try {
    if (!running_) running_ = std::make_unique<Running>(setup_, position_);
    running_->least = least;
    job_.reset(static_cast<BatchJob*>(running_->pipeline.next().release()));
  } catch (...) {
    running_.reset();
    throw;
  }
  if (!job_->is_end()) return;
  ended_ = true;
  errors_.empty_rows += job_->empty_rows();
  running_.reset();
}

std::optional<Batch> Pass::next(uint64_t least) {
  while (!ended_) {
    if (!has_batch_ready()) {
      wait_for_job(least);
      continue;
    }
    auto [batch, after, errors] = job_->take();
    position_ = after;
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
