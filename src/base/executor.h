// The one place where threads are started and work is run in the background.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace rowcast {

/// Tasks that are waited for together. It must outlive them.
class TaskGroup {
 public:
  [[nodiscard]] bool done() const { return unfinished_ == 0; }
  [[nodiscard]] bool failed() const { return failure_ != nullptr; }
  /// Throws what the earliest task that failed threw, if any did.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  friend class Executor;
  size_t unfinished_ = 0;
  uint64_t failed_task_ = UINT64_MAX;
  std::exception_ptr failure_;
};

/// Which tasks go first. Within a priority, the oldest does.
enum class Priority : uint8_t {
  chain,   ///< A link of serial work that all else waits for, such as inflating.
  decode,  ///< Before loading more, so that text is decoded while it is still in the cache.
  load,
  ahead,  ///< Nothing waits for it yet.
  /// It mostly waits for a disk or a network. One such task at a time runs beside the others, and
  /// is not counted.
  waiting,
};

/// Runs tasks on up to `threads` workers, which start when there is work for them. With one thread,
/// or if none can be started, the caller runs the tasks while it waits.
///
/// What decides on tasks is *serial*: it runs under the executor's lock, in `advance`, which is
/// called after each task, or in `serially`. Tasks run outside the lock.
class Executor {
 public:
  /// A lane is below `lanes()`, and no two tasks have the same one at once.
  using Work = std::function<void(size_t lane)>;
  using Test = std::function<bool()>;

  /// `advance` must not throw.
  explicit Executor(size_t threads, std::function<void()> advance = nullptr);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() { stop(); }

  /// Interrupts the tasks that are running, waits for them, and runs no more.
  void stop();

  [[nodiscard]] size_t threads() const { return threads_; }
  [[nodiscard]] size_t lanes() const { return threads_ + 2; }

  // These three are serial.
  /// A task `on_caller` runs only in `wait`; if it is also `ahead`, only when no other is left.
  void start(TaskGroup& group, Priority priority, Work work, bool on_caller = false);
  [[nodiscard]] size_t queued(Priority priority) const;
  [[nodiscard]] bool has_workers() const { return threads_ > 1 && !(full_ && workers_.empty()); }

  template <class Step>
  void serially(const Step& step) {
    std::unique_lock lock(mutex_);
    step();
    unlock_and_call_worker(lock);
  }

  /// Returns once `ready`. Waking the caller takes a core from a worker, so it may be left to sleep
  /// a moment longer, unless `plenty`. Both tests are serial.
  void wait(const Test& ready, const Test& plenty = nullptr);

  /// The time that workers of this process have spent in serial code.
  static std::chrono::nanoseconds serial_time();

 private:
  struct Task {
    TaskGroup* group;
    uint64_t number;
    Work work;
  };
  using Queue = std::deque<Task>;

  Queue* queue_for_caller();
  Queue* queue_for_worker();
  /// Releases the lock while the first task of `queue` runs.
  void run(Queue& queue, size_t lane, std::unique_lock<std::mutex>& lock);
  /// Starts a worker if one is needed, and returns whether a sleeping one should be woken instead.
  bool needs_waking();
  void unlock_and_call_worker(std::unique_lock<std::mutex>& lock);
  void work(size_t lane);

  const size_t threads_;
  std::function<void()> advance_;

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable result_ready_;
  std::array<Queue, 4> queues_;  ///< By priority.
  Queue waiting_;
  Queue for_caller_;
  Queue for_idle_caller_;
  size_t queued_ = 0;  ///< In `queues_`.
  size_t busy_ = 0;
  bool is_waiting_ = false;
  size_t idle_ = 0;
  uint64_t started_ = 0;
  bool full_ = false;  ///< The system gives no more threads.
  const Test* wakes_caller_ = nullptr;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> workers_;
};

/// Runs `task` for each index, and throws the exception of the lowest that failed.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace rowcast
