// Wraps every call that only Linux has. os_linux.cc implements these with those calls, and
// os_posix.cc with portable ones or no-ops. The build option ROWCAST_POSIX picks the latter on
// Linux too.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>

namespace rowcast::os {

/// The cores that this process may run on.
size_t allowed_cores();
/// For debuggers and profilers. The name has at most 15 bytes.
void name_this_thread(const char* name);

// These three are hints, and may do nothing.
void prefer_huge_pages(char* start, size_t bytes);
/// Faults in the pages that hold these bytes, which will be written soon.
void populate(char* start, size_t bytes);
void will_read(int file, uint64_t offset, size_t bytes);

/// Moves a mapping's pages onto a larger mapping, with no copy. Returns false if it could not.
bool move_pages(char* from, size_t from_bytes, char* to, size_t to_bytes);
/// Whether the byte is known to be in the page cache.
bool is_cached(int file, uint64_t offset);

// In nanoseconds since 1970.
uint64_t modified_time(const struct stat& status);
uint64_t changed_time(const struct stat& status);

inline uint64_t nanoseconds_of(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace rowcast::os
