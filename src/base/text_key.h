// Hashing strings: a stable fingerprint, and a cheaper key for tables that need no stable hash.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace rowcast {

/// FarmHash's Fingerprint64, which TensorFlow and Keras use.
uint64_t fingerprint(std::string_view text);

/// A string of up to eight bytes packed into a word, or the fingerprint of a longer one.
struct TextKey {
  TextKey() = default;
  TextKey(uint64_t packed, uint64_t bytes) : bits(packed), size(bytes) {}
  /// Reads eight bytes even from a shorter string, as an Arena allows, because branches on the size
  /// would mispredict.
  explicit TextKey(std::string_view text) : size(text.size()) {
    if (!is_whole()) {
      bits = fingerprint(text);
    } else if (text.data() != nullptr) {
      std::memcpy(&bits, text.data(), sizeof bits);
      bits &= ~(UINT64_MAX << 4 * size << 4 * size);
    }
  }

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
