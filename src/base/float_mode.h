#pragma once

#include <cfenv>

namespace rowcast {

/// While one exists, its thread keeps subnormal numbers, which PyTorch and TensorFlow may flush.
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
