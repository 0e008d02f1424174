// Work that waits for a network or for Python. It runs beside the executor, whose threads can then
// be stopped at once.
#pragma once

#include <functional>
#include <memory>

namespace rowcast {

/// A process runs up to 64 at once, and the rest in their order. Nobody is held up by one that is
/// no longer wanted: it ends by itself, so its work must own all that it uses.
class IoTask {
 public:
  explicit IoTask(std::function<void()> work);
  IoTask(const IoTask&) = delete;
  IoTask& operator=(const IoTask&) = delete;
  /// The work does not start after this, and its interrupt checks throw.
  ~IoTask();

  /// Throws what the work threw.
  void wait() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace rowcast
