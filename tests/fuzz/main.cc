// One libFuzzer target for each check. A failed check throws, which libFuzzer reports as a crash.
#include "checks.h"

// Recording allocations' stacks and giving memory back to the system take up to half of a run. To
// see those stacks, run a crash's file again with ASAN_OPTIONS=malloc_context_size=30.
extern "C" const char* __asan_default_options() {  // NOLINT
  return "malloc_context_size=0:quarantine_size_mb=16:allocator_release_to_os_interval_ms=-1";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT
  // Some inputs still go every way, since a few checks compare the ways with each other.
  rowcast::testing::try_only(size % 11 == 0 ? std::nullopt : std::optional(size));
  rowcast::testing::ROWCAST_CHECK({reinterpret_cast<const char*>(data), size});
  return 0;
}
