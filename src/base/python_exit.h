#pragma once

#include <unistd.h>

#include <exception>

namespace rowcast {

/// Runs `call`, which takes the GIL. An interpreter that is exiting ends any other thread that asks
/// for the GIL, and glibc does so by unwinding the stack. C++ frames do not survive that, so such a
/// thread sleeps here until the process ends.
template <class Call>
auto call_python(Call call) {
  try {
    return call();
  } catch (...) {
    // A forced unwind is not a C++ exception, so `current_exception` is null for it.
    if (std::current_exception()) throw;
    while (true) pause();
  }
}

}  // namespace rowcast
