// The portable implementation of os.h. macOS needs its own calls for a few functions.
#include <fcntl.h>
#include <pthread.h>

#include <algorithm>
#include <climits>
#include <thread>

#include "base/os.h"

namespace rowcast::os {

size_t allowed_cores() { return std::thread::hardware_concurrency(); }

void prefer_huge_pages(char* /*start*/, size_t /*bytes*/) {}
void populate(char* /*start*/, size_t /*bytes*/) {}
bool move_pages(char* /*from*/, size_t /*from_bytes*/, char* /*to*/, size_t /*to_bytes*/) {
  return false;
}
bool is_cached(int /*file*/, uint64_t /*offset*/) { return false; }

#ifdef __APPLE__

void name_this_thread(const char* name) { pthread_setname_np(name); }

void will_read(int file, uint64_t offset, size_t bytes) {
  radvisory advice{static_cast<off_t>(offset), static_cast<int>(std::min<size_t>(bytes, INT_MAX))};
  fcntl(file, F_RDADVISE, &advice);
}

uint64_t modified_time(const struct stat& status) { return nanoseconds_of(status.st_mtimespec); }
uint64_t changed_time(const struct stat& status) { return nanoseconds_of(status.st_ctimespec); }

#else

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

void will_read(int file, uint64_t offset, size_t bytes) {
  posix_fadvise(file, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}

uint64_t modified_time(const struct stat& status) { return nanoseconds_of(status.st_mtim); }
uint64_t changed_time(const struct stat& status) { return nanoseconds_of(status.st_ctim); }

#endif

}  // namespace rowcast::os
