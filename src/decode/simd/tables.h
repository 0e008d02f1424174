// Constants that the kernels of every target share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rowcast {

/// For each byte, the places of its set bits, lowest first.
template <class T>
constexpr auto set_bit_places() {
  std::array<std::array<T, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned count = 0;
    for (uint8_t place = 0; place < 8; ++place) {
      if ((byte >> place & 1) != 0) table[byte][count++] = place;
    }
  }
  return table;
}

inline constexpr auto kSetBitPlaces = set_bit_places<uint8_t>();
alignas(64) inline constexpr auto kWideSetBitPlaces = set_bit_places<uint32_t>();

/// Byte shuffles that keep the 16-bit lanes whose bits are set in the index.
alignas(64) inline constexpr auto kSetBitPairs = [] {
  std::array<std::array<uint8_t, 16>, 256> table{};
  for (size_t byte = 0; byte < 256; ++byte) {
    for (size_t i = 0; i < 16; ++i) table[byte][i] = 2 * kSetBitPlaces[byte][i / 2] + i % 2;
  }
  return table;
}();

/// The largest power of ten in the tables. With 24 digits, no step overflows or underflows a
/// double.
inline constexpr int kLargestPower = 270;

/// 10^(i - kLargestPower) is high[i] + low[i], to a relative error under 2^-94.
struct PowersOfTen {
  std::array<double, 2 * kLargestPower + 1> high;
  std::array<double, 2 * kLargestPower + 1> low;
  std::array<double, 16> every_16th;  ///< 10^(16 * i - 128).
};

const PowersOfTen& powers_of_ten();

}  // namespace rowcast
