#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/os.h"

namespace rowcast::os {

size_t allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

void prefer_huge_pages(char* start, size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

void populate(char* start, size_t bytes) {
  // MADV_POPULATE_WRITE, which glibc names only from 2.35. An older kernel refuses it, harmlessly.
  constexpr int kPopulateWrite = 23;
  const size_t lead = reinterpret_cast<uintptr_t>(start) % getpagesize();
  madvise(start - lead, lead + bytes, kPopulateWrite);
}

void will_read(int file, uint64_t offset, size_t bytes) {
  // Linux caps each call at the device's read-ahead size, which is this much by default.
  constexpr size_t kStep = size_t{128} << 10;
  for (size_t done = 0; done < bytes; done += kStep) {
    posix_fadvise(file, static_cast<off_t>(offset + done),
                  static_cast<off_t>(std::min(kStep, bytes - done)), POSIX_FADV_WILLNEED);
  }
}

bool move_pages(char* from, size_t from_bytes, char* to, size_t to_bytes) {
  return mremap(from, from_bytes, to_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

bool is_cached(int file, uint64_t offset) {
  char byte = 0;
  const iovec to{&byte, 1};
  return preadv2(file, &to, 1, static_cast<off_t>(offset), RWF_NOWAIT) == 1;
}

uint64_t modified_time(const struct stat& status) { return nanoseconds_of(status.st_mtim); }
uint64_t changed_time(const struct stat& status) { return nanoseconds_of(status.st_ctim); }

}  // namespace rowcast::os
