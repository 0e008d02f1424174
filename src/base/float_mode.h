#pragma once

#include <cfenv>

namespace rowcast {

/// While one exists, its thread keeps subnormal numbers, which PyTorch and TensorFlow may flush.
class StandardFloats {
 public:
  StandardFloats() {
    fegetmode(&before_);
    fesetmode(FE_DFL_MODE);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;
  ~StandardFloats() { fesetmode(&before_); }

 private:
  femode_t before_{};
};

}  // namespace rowcast
