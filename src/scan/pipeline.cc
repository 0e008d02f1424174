#include "scan/pipeline.h"

#include "base/cores.h"
#include "base/interrupts.h"

namespace rowcast {
namespace {

// Limits for each thread. Small jobs queue this deeply so that threads seldom wake each other.
constexpr size_t kBytesInFlight = size_t{4} << 20;
constexpr size_t kJobsInFlight = 128;
// Size the queue for at least this many threads, since the caller wakes whenever it is half full.
constexpr size_t kLeastQueueScale = 4;

}  // namespace

Pipeline::Pipeline(PieceSource& source, JobMaker& maker, size_t threads)
    : source_(source),
      maker_(maker),
      queue_scale_(std::max(threads, kLeastQueueScale)),
      executor_(threads, [this] { advance(); }) {
  engines_.resize(executor_.lanes());
  size_pool_for(std::min(threads, usable_cores()));
}

void Pipeline::open(std::unique_ptr<Job> job) {
  jobs_.push_back(std::move(job));
  has_open_job_ = true;
}

void Pipeline::hold(size_t bytes) {
  jobs_.back()->bytes += bytes;
  bytes_ += bytes;
}

void Pipeline::start(std::function<void(Engine&)> task) {
  executor_.start(jobs_.back()->tasks, Priority::decode,
                  [this, task = std::move(task)](size_t lane) {
                    if (!engines_[lane]) engines_[lane] = std::make_unique<Engine>();
                    task(*engines_[lane]);
                  });
}

bool Pipeline::has_room() const {
  const size_t queued = executor_.queued(Priority::decode);
  if (!executor_.has_workers()) return closed_jobs() == 0 && queued == 0;
  if (bytes_ < queue_scale_ * kBytesInFlight && jobs_.size() < queue_scale_ * kJobsInFlight)
    return true;
  return closed_jobs() < 2 && queued < 2 * executor_.threads();
}

bool Pipeline::is_half_full() const {
  return 2 * bytes_ >= queue_scale_ * kBytesInFlight ||
         2 * jobs_.size() >= queue_scale_ * kJobsInFlight;
}

bool Pipeline::has_finished_job() const { return closed_jobs() != 0 && jobs_[0]->tasks.done(); }

void Pipeline::advance() {
  try {
    while (!ended_ && has_room()) {
      const bool is_done = maker_.is_done();
      if (!piece_ && !is_done) piece_ = source_.take(executor_);
      if (piece_ && !is_done) {
        maker_.add(*piece_, *this);
        if (piece_->count == 0) piece_.reset();
        continue;
      }
      if (!is_done && !source_.ended()) break;
      maker_.finish(*this);
      ended_ = true;
    }
    if (!ended_ && executor_.has_workers()) source_.load_ahead(executor_);
  } catch (...) {
    failure_ = std::current_exception();
    ended_ = true;
    maker_.cut_short(*this);
  }
}

std::unique_ptr<Job> Pipeline::next_if_ready() {
  std::unique_ptr<Job> job;
  executor_.serially([&] {
    if (!has_finished_job() || jobs_[0]->tasks.failed()) return;
    job = std::move(jobs_[0]);
    jobs_.pop_front();
    bytes_ -= job->bytes;
    has_delivered_ = true;
    // Refill a deep queue in one go, once half of it has been delivered.
    if (executor_.has_workers() && (closed_jobs() < 2 || !is_half_full())) advance();
  });
  return job;
}

std::optional<size_t> Pipeline::failed_file() {
  std::optional<size_t> file;
  executor_.serially([&] { file = failure_ ? source_.current_file() : std::nullopt; });
  return file;
}

std::unique_ptr<Job> Pipeline::next() {
  InterruptCheck::check();
  executor_.wait([this] { return has_finished_job() || (ended_ && closed_jobs() == 0); },
                 [this] {
                   return ended_ || !has_delivered_ ||
                          (is_half_full() && jobs_[(closed_jobs() - 1) / 2]->tasks.done());
                 });
  std::unique_ptr<Job> job = next_if_ready();
  if (job) return job;
  executor_.serially([this] {
    if (closed_jobs() != 0) jobs_[0]->tasks.rethrow();
    if (failure_) std::rethrow_exception(failure_);
  });
  return nullptr;
}

}  // namespace rowcast
