#include "scan/pipeline.h"

namespace rowcast {
namespace {

constexpr size_t kMostBytes = size_t{64} << 20;
// Small jobs queue deeply, so that threads seldom wake each other.
constexpr size_t kFewBytes = size_t{8} << 20;
constexpr size_t kMostJobs = 256;
// Waking the caller takes a core from a worker, so it is left to sleep this long for a few jobs.
constexpr std::chrono::milliseconds kPatience{1};
constexpr std::chrono::microseconds kLongestSpin{200};

}  // namespace

Pipeline::Pipeline(Make make, size_t threads, bool caller_makes)
    : make_(std::move(make)), threads_(threads), caller_makes_(caller_makes) {}

Pipeline::~Pipeline() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  for (Worker& worker : workers_) worker.stop();
  work_ready_.notify_all();
}

bool Pipeline::may_make() const {
  if (making_ || ended_) return false;
  if (slots_.size() < 2) return true;
  return slots_.size() < 2 * threads_ ? bytes_ < kMostBytes
                                      : bytes_ < kFewBytes && slots_.size() < kMostJobs;
}

bool Pipeline::is_low() const { return bytes_ < kFewBytes / 2 && slots_.size() < kMostJobs / 2; }

void Pipeline::call_worker() {
  if (idle_ != 0) {
    work_ready_.notify_one();
  } else if (workers_.size() < threads_ && !stopping_) {
    try {
      workers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      if (workers_.empty()) throw;  // Fewer threads will do, but not none.
    }
  }
}

void Pipeline::make(std::unique_lock<std::mutex>& lock) {
  making_ = true;
  lock.unlock();
  Slot slot;
  try {
    slot.job = make_();
  } catch (...) {
    slot.failure = std::current_exception();
  }
  lock.lock();
  making_ = false;
  ended_ = slot.done = !slot.job;
  Slot& placed = slots_.emplace_back(std::move(slot));
  if (ended_) return job_done_.notify_one();
  bytes_ += placed.job->bytes;
  waiting_.push_back(&placed);
  if (caller_makes_ || (may_make() && !spinning_)) call_worker();
}

// Making a job usually takes less time than waking an idle core, so one worker waits awake.
bool Pipeline::spin_until_made(std::unique_lock<std::mutex>& lock) {
  if (!making_ || caller_makes_ || spinning_) return false;
  spinning_ = true;
  lock.unlock();
  const auto end = std::chrono::steady_clock::now() + kLongestSpin;
  while (making_ && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  lock.lock();
  spinning_ = false;
  return !making_ || stopping_ || !waiting_.empty();
}

void Pipeline::run(std::unique_lock<std::mutex>& lock, Engine& engine) {
  Slot& slot = *waiting_.front();
  waiting_.pop_front();
  lock.unlock();
  try {
    slot.job->run(engine);
  } catch (...) {
    slot.failure = std::current_exception();
  }
  lock.lock();
  slot.done = true;
  if (slots_.front().done && (!patient_ || ended_ || !is_low())) job_done_.notify_one();
}

void Pipeline::work() {
  Engine engine;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (!waiting_.empty()) {
      run(lock, engine);
    } else if (!caller_makes_ && may_make()) {
      make(lock);
    } else if (!spin_until_made(lock)) {
      ++idle_;
      work_ready_.wait(lock);
      --idle_;
    }
  }
}

std::unique_ptr<Job> Pipeline::next() {
  InterruptCheck::check();
  if (threads_ <= 1) {
    std::unique_ptr<Job> job = make_();
    if (job) job->run(engine_);
    return job;
  }
  std::unique_lock lock(mutex_);
  const auto ready = [&] { return !slots_.empty() && slots_.front().done; };
  while (caller_makes_ && may_make() && !ready()) make(lock);
  patient_ = !workers_.empty() && !caller_makes_;
  if (workers_.empty() && !ended_) call_worker();
  if (patient_) job_done_.wait_for(lock, kPatience, ready);
  patient_ = false;
  InterruptCheck::wait(job_done_, lock, ready);
  Slot& front = slots_.front();
  if (front.failure) std::rethrow_exception(front.failure);
  if (!front.job) return nullptr;
  std::unique_ptr<Job> job = std::move(front.job);
  bytes_ -= job->bytes;
  slots_.pop_front();
  // A deep queue is refilled in one go, once half of it is used.
  if (!caller_makes_ && (slots_.size() < 2 * threads_ || is_low()) && may_make()) call_worker();
  return job;
}

}  // namespace rowcast
