#pragma once

#include <pthread.h>

#include <cstdint>
#include <mutex>

namespace rowcast {

/// One process-wide mutex for each `Owner` type. It is locked around a fork, so the child never
/// inherits it from another thread. Hold it briefly, and take no other lock meanwhile.
template <class Owner>
std::mutex& fork_safe_mutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

/// A counter that grows in the child at each fork. It detects a fork more cheaply than getpid.
inline uint64_t count_forks() {
  static uint64_t count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

}  // namespace rowcast
