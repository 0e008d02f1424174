#pragma once

#include <cfenv>

namespace rowcast {

/// Gives this thread the default floating-point environment until it is destroyed. PyTorch and
/// TensorFlow may have set the thread to flush subnormal numbers to zero.
class StandardFloats {
 public:
  StandardFloats() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;
  ~StandardFloats() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace rowcast
