// Work that waits for a network or for Python. It runs on threads outside the executor, so that the
// executor can stop without waiting for it.
#pragma once

#include <functional>
#include <memory>

namespace rowcast {

/// A process runs up to 64 tasks at once, and queues the rest. Destroying a task does not wait for
/// its work, so the work must own everything that it uses.
class IoTask {
 public:
  explicit IoTask(std::function<void()> work);
  IoTask(const IoTask&) = delete;
  IoTask& operator=(const IoTask&) = delete;
  /// Cancels the work: it will not start, and if it is running, its interrupt checks throw.
  ~IoTask();

  /// Throws what the work threw.
  void wait() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace rowcast
