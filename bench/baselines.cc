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

// Reads every byte of the text and writes every byte of the output.
void copy_bytes(const char* text, size_t size, char* out, size_t out_size) {
  constexpr size_t kStep = 4096;
  size_t written = 0;
  for (size_t at = 0; at < size; at += kStep) {
    const size_t count = size - at < kStep ? size - at : kStep;
    const auto due = static_cast<size_t>(static_cast<double>(at + count) /
                                         static_cast<double>(size) * static_cast<double>(out_size));
    char scratch[kStep];
    std::memcpy(scratch, text + at, count);
    while (written < due) {
      const size_t piece = due - written < kStep ? due - written : kStep;
      std::memcpy(out + written, scratch, piece);
      written += piece;
    }
    asm volatile("" : : "r"(scratch) : "memory");
  }
}
}
