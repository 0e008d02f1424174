// Stopping long work from outside.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace rowcast {

/// While one exists, long work on its thread calls `check` often. The check stops the work by
/// throwing: Python's raises for Ctrl-C, and a worker's once its executor is stopped.
class InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check);
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

  /// Runs the calling thread's check, if it has one.
  static void check();
  /// Sleeps, and checks meanwhile.
  static void sleep(std::chrono::nanoseconds time);
  /// How often a check has thrown on this thread. It tells an interrupt from a failure.
  static uint64_t thrown();

  static constexpr std::chrono::milliseconds kInterval{50};

 private:
  std::function<void()> check_;
  InterruptCheck* outer_;
};

}  // namespace rowcast
