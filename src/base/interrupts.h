// Stopping long work from outside.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace rowcast {

/// Installs a check for this thread until it is destroyed. Long work calls `check` often, and the
/// check stops the work by throwing: Python's on Ctrl-C, and a worker's when its executor stops.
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
  /// How many times a check has thrown on this thread. A change tells an interrupt from a failure.
  static uint64_t thrown();

  static constexpr std::chrono::milliseconds kInterval{50};

 private:
  std::function<void()> check_;
  InterruptCheck* outer_;
};

}  // namespace rowcast
