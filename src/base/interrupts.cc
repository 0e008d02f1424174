#include "base/interrupts.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace rowcast {
namespace {

thread_local InterruptCheck* innermost = nullptr;
thread_local uint64_t interrupts = 0;

}  // namespace

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptCheck::~InterruptCheck() { innermost = outer_; }

void InterruptCheck::check() {
  try {
    if (innermost != nullptr) innermost->check_();
  } catch (...) {
    ++interrupts;
    throw;
  }
}

void InterruptCheck::sleep(std::chrono::nanoseconds time) {
  for (; time.count() > 0; time -= kInterval) {
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(time, kInterval));
    check();
  }
}

uint64_t InterruptCheck::thrown() { return interrupts; }

}  // namespace rowcast
