// Two bounds for the wide workload: the loop that one would write by hand, and a plain copy.
#include <cstddef>
#include <cstring>

extern "C" {

// Unsigned integers between commas and line ends, a byte at a time and with no checks.
void byte_loop(const char* text, size_t size, float* out) {
  int value = 0;
  for (size_t i = 0; i < size; ++i) {
    if (text[i] == ',' || text[i] == '\n') {
      *out++ = static_cast<float>(value);
      value = 0;
    } else {
      value = value * 10 + (text[i] - '0');
    }
  }
}

// Moves about as many bytes as a decoder does. If the output is larger than the text, each part is
// copied several times. If it is smaller, the writes wrap around.
void copy_bytes(const char* text, size_t size, char* out, size_t out_size) {
  constexpr size_t kStep = size_t{16} << 10;
  const size_t passes = (out_size + size / 2) / size;
  size_t written = 0;
  for (size_t at = 0; at < size; at += kStep) {
    const size_t count = size - at < kStep ? size - at : kStep;
    for (size_t pass = 0; pass == 0 || pass < passes; ++pass, written += count) {
      if (written + count > out_size) written = 0;
      std::memcpy(out + written, text + at, count);
    }
  }
}
}
