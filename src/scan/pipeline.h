// Runs jobs in parallel and hands them back in order, in bounded memory.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>

#include "base/threads.h"
#include "decode/engine.h"

namespace rowcast {

class Job {
 public:
  virtual ~Job() = default;
  virtual void run(Engine& engine) = 0;

  size_t bytes = 0;  ///< What it holds until it is handed back.
};

/// A worker makes the next job, one worker at a time, and then runs it while its text is still in
/// that core's cache. With one thread, the caller does both and no thread is started.
class Pipeline {
 public:
  /// Gives null after the last job.
  using Make = std::function<std::unique_ptr<Job>()>;

  Pipeline(Make make, size_t threads, bool caller_makes);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// Null after the last. What a job threw, made or run, is thrown in its place in the order.
  std::unique_ptr<Job> next();

 private:
  struct Slot {
    std::unique_ptr<Job> job;
    std::exception_ptr failure;
    bool done = false;
  };

  [[nodiscard]] bool may_make() const;
  [[nodiscard]] bool is_low() const;
  /// Both release the lock while they work.
  void make(std::unique_lock<std::mutex>& lock);
  void run(std::unique_lock<std::mutex>& lock, Engine& engine);
  /// Whether there may now be something to do.
  bool spin_until_made(std::unique_lock<std::mutex>& lock);
  void work();
  void call_worker();

  Make make_;
  size_t threads_;
  bool caller_makes_;
  Engine engine_;

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable job_done_;
  std::deque<Slot> slots_;
  std::deque<Slot*> waiting_;
  size_t bytes_ = 0;
  size_t idle_ = 0;
  std::atomic<bool> making_ = false;  ///< Changed only under the lock.
  bool spinning_ = false;
  bool patient_ = false;  ///< The caller will wake by itself before long.
  bool ended_ = false;
  bool stopping_ = false;
  std::list<Worker> workers_;
};

}  // namespace rowcast
