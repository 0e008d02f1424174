// A quick stand-in for a string in a table whose hash need not be FarmHash's.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace rowcast {

/// Eight bytes that, with the size, are all of a string that is no longer.
inline uint64_t packed_bytes(std::string_view text) {
  const size_t size = text.size();
  if (size == 0) return 0;
  const auto byte = [&](size_t at) -> uint64_t { return static_cast<uint8_t>(text[at]); };
  if (size < 4) return byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
  uint32_t first = 0;
  uint32_t last = 0;
  std::memcpy(&first, text.data(), 4);
  std::memcpy(&last, text.data() + size - 4, 4);
  return first | uint64_t{last} << 32;
}

/// FarmHash's Fingerprint64, which TensorFlow and Keras use.
uint64_t fingerprint(std::string_view text);

struct TextKey {
  TextKey() = default;
  explicit TextKey(std::string_view text)
      : bits(text.size() <= sizeof bits ? packed_bytes(text) : fingerprint(text)),
        size(text.size()) {}

  /// Whether equal keys mean equal strings.
  [[nodiscard]] bool is_whole() const { return size <= sizeof bits; }

  [[nodiscard]] uint64_t hash() const {
    const __uint128_t product =
        __uint128_t{bits ^ 0x9AE16A3B2F90404F} * (0x9E3779B97F4A7C15 + 2 * size);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  }

  bool operator==(const TextKey&) const = default;

  uint64_t bits = 0;
  uint64_t size = 0;
};

}  // namespace rowcast
