#include "base/executor.h"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/interrupts.h"
#include "base/os.h"

namespace rowcast {
namespace {

using Clock = std::chrono::steady_clock;

// The longest that `wait` sleeps on while `ready` holds and `plenty` does not.
constexpr std::chrono::milliseconds kMostWakeDelay{4};

std::atomic<int64_t> serial_nanoseconds = 0;

struct Stopped : std::exception {};

}  // namespace

Executor::Executor(size_t threads, std::function<void()> advance)
    : threads_(std::max<size_t>(threads, 1)), advance_(std::move(advance)) {}

void Executor::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  work_ready_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
}

void Executor::start(TaskGroup& group, Priority priority, Work work, bool on_caller) {
  // With no workers, a top priority would make the caller run a chain far ahead of its needs.
  if (!has_workers() && (priority == Priority::chain || priority == Priority::waiting))
    priority = Priority::load;
  Queue* queue = priority == Priority::ahead ? &for_idle_caller_ : &for_caller_;
  if (!on_caller && priority == Priority::waiting) {
    queue = &waiting_;
  } else if (!on_caller) {
    queue = &queues_.at(static_cast<size_t>(priority));
    ++queued_;
  }
  queue->push_back({&group, started_++, std::move(work)});
  ++group.unfinished_;
}

size_t Executor::queued(Priority priority) const {
  return queues_.at(static_cast<size_t>(priority)).size();
}

Executor::Queue* Executor::queue_for_worker() {
  if (!waiting_.empty() && !runs_waiting_task_) return &waiting_;
  if (queued_ == 0 || busy_ >= threads_) return nullptr;
  return &*std::ranges::find_if_not(queues_, &Queue::empty);
}

bool Executor::needs_waking() {
  if (threads_ == 1 || stopped_ || queue_for_worker() == nullptr) return false;
  if (idle_ != 0) return true;
  // A worker that is neither busy nor idle is on its way to the queue.
  const size_t wanted =
      std::min(threads_, busy_ + queued_) + (runs_waiting_task_ || !waiting_.empty());
  if (out_of_threads_ || workers_.size() >= wanted) return false;
  try {
    workers_.emplace_back([this, lane = workers_.size() + 1] { work(lane); });
  } catch (const std::system_error&) {
    out_of_threads_ = true;
  }
  return false;
}

void Executor::unlock_and_call_worker(std::unique_lock<std::mutex>& lock) {
  const bool wakes = needs_waking();
  lock.unlock();
  if (wakes) work_ready_.notify_one();
}

void Executor::run(Queue& queue, size_t lane, std::unique_lock<std::mutex>& lock) {
  Task task = std::move(queue.front());
  queue.pop_front();
  const bool waits = &queue == &waiting_;
  queued_ -= waits || &queue == &for_caller_ || &queue == &for_idle_caller_ ? 0 : 1;
  busy_ += waits ? 0 : 1;
  runs_waiting_task_ |= waits;
  unlock_and_call_worker(lock);

  const uint64_t interrupts = InterruptCheck::thrown();
  std::exception_ptr failure;
  try {
    std::exchange(task.work, nullptr)(lane);
  } catch (...) {
    failure = std::current_exception();
  }

  lock.lock();
  const Clock::time_point locked = lane != 0 ? Clock::now() : Clock::time_point();
  busy_ -= waits ? 0 : 1;
  runs_waiting_task_ &= !waits;
  TaskGroup& group = *task.group;
  --group.unfinished_;
  if (failure && task.number < group.failed_task_) {
    group.failed_task_ = task.number;
    group.failure_ = failure;
  }
  // Throw the caller's interrupt at once, without waiting for earlier tasks.
  if (failure && lane == 0 && InterruptCheck::thrown() != interrupts)
    std::rethrow_exception(failure);
  if (advance_ && !stopped_) advance_();
  if (lane != 0) serial_nanoseconds += (Clock::now() - locked).count();
}

void Executor::work(size_t lane) {
  os::name_this_thread("rowcast");
  const InterruptCheck interrupts([this] {
    if (stopped_) throw Stopped();
  });
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    Queue* queue = queue_for_worker();
    if (queue == nullptr) {
      ++idle_;
      work_ready_.wait(lock);
      --idle_;
      continue;
    }
    run(*queue, lane, lock);
    if (wakes_caller_ != nullptr && (queue_for_caller() != nullptr || (*wakes_caller_)())) {
      wakes_caller_ = nullptr;
      lock.unlock();
      result_ready_.notify_one();
      lock.lock();
    }
  }
}

Executor::Queue* Executor::queue_for_caller() {
  // A lone task is not worth a thread, and a small file never has more than one at a time.
  const bool alone = !has_workers() || (workers_.empty() && queued_ == 1);
  if (alone && queued_ != queued(Priority::ahead))
    return &*std::ranges::find_if_not(queues_, &Queue::empty);
  if (!has_workers() && !waiting_.empty()) return &waiting_;
  if (!for_caller_.empty()) return &for_caller_;
  if (alone && queued_ != 0) return &queues_.back();
  return !for_idle_caller_.empty() && queued_ + busy_ == 0 ? &for_idle_caller_ : nullptr;
}

void Executor::wait(const Test& ready, const Test& plenty) {
  const Test worth_waking = [&] { return ready() && (queued_ == 0 || plenty()); };
  bool patient = plenty != nullptr;
  std::unique_lock lock(mutex_);
  if (advance_) advance_();
  while (!ready()) {
    if (Queue* queue = queue_for_caller()) {
      run(*queue, 0, lock);
      continue;
    }
    if (queued_ + busy_ == 0 && waiting_.empty() && !runs_waiting_task_)
      throw std::logic_error("nothing is left to wait for");
    if (needs_waking()) work_ready_.notify_one();
    if (!has_workers() && queued_ + waiting_.size() != 0) continue;
    wakes_caller_ = patient ? &worth_waking : &ready;
    result_ready_.wait_for(lock, patient ? kMostWakeDelay : InterruptCheck::kInterval);
    wakes_caller_ = nullptr;
    if (ready() || std::exchange(patient, false)) continue;
    lock.unlock();
    InterruptCheck::check();
    lock.lock();
  }
  unlock_and_call_worker(lock);
}

std::chrono::nanoseconds Executor::serial_time() {
  return std::chrono::nanoseconds(serial_nanoseconds);
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> failed = count;
  std::mutex mutex;
  std::exception_ptr failure;
  const auto work = [&](size_t /*lane*/) {
    for (size_t i = next++; i < failed; i = next++) {
      InterruptCheck::check();
      try {
        task(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i > failed) return;
        failed = i;
        failure = std::current_exception();
      }
    }
  };
  if (threads <= 1 || count <= 1) {
    work(0);
  } else {
    TaskGroup group;
    Executor executor(threads);
    executor.serially([&] {
      for (size_t i = 0; i < std::min(threads, count); ++i)
        executor.start(group, Priority::load, work);
    });
    executor.wait([&] { return group.done(); });
    group.rethrow();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rowcast
