// Work that waits for a network or for Python. It runs beside the executor, whose threads can then
// be stopped at once.
#pragma once

#include <functional>
#include <memory>

namespace rowcast {

/// A process runs up to 64 at once, and the rest in their order. Nobody is held up by one that is
/// no longer wanted: it ends by itself, so its work must own all that it uses.
class Errand {
 public:
  explicit Errand(std::function<void()> work);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  /// The work does not start after this, and its interrupt checks throw.
  ~Errand();

  /// Throws what the work threw.
  void wait() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace rowcast
