#pragma once

#include <pthread.h>

#include <cstdint>
#include <mutex>

namespace rowcast {

/// A mutex for each `Owner` that no thread holds across a fork, so that the child can take it.
/// Hold it briefly, and take no other lock meanwhile.
template <class Owner>
std::mutex& fork_safe_mutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

/// It is greater in a child than it was in its parent, and quicker to ask for than the process id.
inline uint64_t count_forks() {
  static uint64_t count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

}  // namespace rowcast
