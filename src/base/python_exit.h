#pragma once

#include <unistd.h>

#include <exception>

namespace rowcast {

/// Once the interpreter is exiting, it ends any other thread that wants the GIL, and glibc does
/// that by unwinding the stack. C++ frames do not survive that, so the thread sleeps here until the
/// process ends.
template <class Call>
auto call_python(Call call) {
  try {
    return call();
  } catch (...) {
    // That unwinding is no C++ exception, so it cannot be held.
    if (std::current_exception()) throw;
    while (true) pause();
  }
}

}  // namespace rowcast
