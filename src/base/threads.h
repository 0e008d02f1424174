// Threads that can be stopped, and waits that can be interrupted.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>

namespace rowcast {

/// While one exists, long work on its thread calls `check` often. The check stops the work by
/// throwing: Python's raises for Ctrl-C, and a Worker's once the Worker is dropped.
class InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check);
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

  /// Runs the calling thread's check, if it has one.
  static void check();

  template <class Done>
  static void wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                   Done done) {
    while (!changed.wait_for(lock, kInterval, done)) {
      lock.unlock();
      check();
      lock.lock();
    }
  }

  static constexpr std::chrono::milliseconds kInterval{50};

 private:
  std::function<void()> check_;
  InterruptCheck* outer_;
};

/// A thread that is stopped at its next InterruptCheck::check, and joined, when this is dropped.
class Worker {
 public:
  explicit Worker(std::function<void()> work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void stop() { stopped_ = true; }

 private:
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

/// The cores that this process may use, by its affinity and its cgroup's quota.
size_t usable_cores();

/// Runs `task` for each index, and throws the exception of the lowest that failed.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace rowcast
