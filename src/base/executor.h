// The thread pool that reads, frames and decodes. Network requests run as IoTasks instead.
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

/// Tasks that are waited for together. A group must outlive its tasks.
class TaskGroup {
 public:
  [[nodiscard]] bool done() const { return unfinished_ == 0; }
  [[nodiscard]] bool failed() const { return failure_ != nullptr; }
  /// If any task failed, throws the exception of the failed task that was started first.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  friend class Executor;
  size_t unfinished_ = 0;
  uint64_t failed_task_ = UINT64_MAX;
  std::exception_ptr failure_;
};

/// Earlier priorities run first. Within a priority, the oldest task runs first.
enum class Priority : uint8_t {
  chain,   ///< One step of sequential work that all other work waits for, such as inflating.
  decode,  ///< Precedes `load`, so that text is decoded while it is still in the cache.
  load,
  ahead,  ///< Work that nothing waits for yet.
  /// Work that mostly waits for a disk or a network. One such task runs at a time, on an extra
  /// thread that does not count towards `threads`.
  waiting,
};

/// Runs tasks on up to `threads` workers, which start when there is work for them. With one thread,
/// or if none can be started, the caller runs the tasks while it waits.
///
/// Code that schedules tasks is called *serial*: it runs under the executor's lock, either in
/// `advance`, which is called after each task, or in `serially`. Tasks run outside the lock.
class Executor {
 public:
  /// A lane indexes per-thread scratch space. It is below `lanes()`, and unique among running
  /// tasks.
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

  // Only serial code may call these three.
  /// An `on_caller` task runs only on the caller's thread, inside `wait`. With Priority::ahead, it
  /// runs only when no other task is left.
  void start(TaskGroup& group, Priority priority, Work work, bool on_caller = false);
  [[nodiscard]] size_t queued(Priority priority) const;
  [[nodiscard]] bool has_workers() const {
    return threads_ > 1 && !(out_of_threads_ && workers_.empty());
  }

  template <class Step>
  void serially(const Step& step) {
    std::unique_lock lock(mutex_);
    step();
    unlock_and_call_worker(lock);
  }

  /// Returns once `ready` holds. Waking the caller takes a core from a worker, so if `plenty` is
  /// given, the caller may sleep a few milliseconds longer until that holds too. Both are serial.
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
  /// Returns true if an idle worker should be woken. If none is idle, starts one if it is needed.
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
  size_t queued_ = 0;  ///< The number of tasks in `queues_`.
  size_t busy_ = 0;
  bool runs_waiting_task_ = false;
  size_t idle_ = 0;
  uint64_t started_ = 0;
  bool out_of_threads_ = false;  ///< The system refused to start a thread.
  /// While the caller sleeps, workers test this to decide whether to wake it.
  const Test* wakes_caller_ = nullptr;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> workers_;
};

/// Runs `task` for each index. If some fail, throws the exception of the lowest index.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace rowcast
