#include "read/pass.h"

#include <unistd.h>

#include "decode/explain.h"
#include "read/pieces.h"
#include "read/pipeline.h"

namespace rowcast {
namespace {

struct BatchJob : Job {
  void run(Engine& engine) override {
    errors.empty_rows = rows.empty_rows;
    if (rows.is_batch) {
      BatchBuilder builder(outputs, on_error, rows.count);
      Destination to{.rows = builder.rows()};
      decode_pieces(engine, rows.pieces, on_error, 0, to, errors);
      builder.absorb(to);
      if (on_error != OnError::raise || errors.count == 0)
        batch = std::move(builder).finish(rows.count);
    }
    rows.pieces.clear();
  }

  Rows rows;
  Outputs outputs;
  OnError on_error = OnError::raise;
  Batch batch;
  ErrorReport errors;
};

}  // namespace

struct Pass::Running {
  Running(const PassSetup& given, Position start)
      : setup(given),
        feed(setup.index ? indexed_feed(*setup.corpus, setup.index, setup.options, setup.epoch)
                         : stream_feed(*setup.corpus, setup.stamps, setup.options, start)),
        next_batch(start.batch),
        pipeline([this] { return make_job(); }, setup.corpus->options().threads,
                 setup.corpus->is_foreign()) {}

  std::unique_ptr<Job> make_job() {
    if (ended) return nullptr;
    const auto [mine, of] = setup.turn;
    uint64_t batch = std::max(next_batch, least.load());
    batch += (mine + of - batch % of) % of;
    next_batch = batch + 1;

    auto job = std::make_unique<BatchJob>();
    job->rows = feed->rows_of(batch);
    ended = !job->rows.is_batch;
    if (ended) return job;
    if (!outputs) {
      outputs = setup.corpus->outputs();
      for (const Output& output : *outputs) row_size += row_bytes(output);
    }
    job->outputs = outputs;
    job->on_error = setup.options.on_error;
    job->bytes = job->rows.count * row_size;
    for (const auto& [chunk, first, count] : job->rows.pieces)
      job->bytes += chunk->bytes * count / chunk->records.size();
    return job;
  }

  const PassSetup& setup;
  std::unique_ptr<Feed> feed;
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

std::optional<Batch> Pass::next(uint64_t least) {
  forget_threads_of_parent();
  while (!ended_) {
    std::unique_ptr<Job> done;
    try {
      if (!running_) running_ = std::make_unique<Running>(setup_, position_);
      running_->least = least;
      done = running_->pipeline.next();
    } catch (...) {
      running_.reset();
      throw;
    }
    auto& job = static_cast<BatchJob&>(*done);
    ended_ = !job.rows.is_batch;
    if (ended_) {
      running_.reset();
    } else {
      position_ = job.rows.after;
      if (position_.batch <= least) continue;
    }
    if (job.on_error == OnError::raise && job.errors.count != 0)
      throw DecodeError(job.errors.examples[0]);
    merge_errors(errors_, job.errors);
    if (!ended_) return std::move(job.batch);
  }
  return std::nullopt;
}

}  // namespace rowcast
