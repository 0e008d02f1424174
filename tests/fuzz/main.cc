// One libFuzzer target for each check. A failed check throws, which libFuzzer reports as a crash.
#include "checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT
  rowcast::testing::ROWCAST_CHECK({reinterpret_cast<const char*>(data), size});
  return 0;
}
