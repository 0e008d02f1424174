// IEEE half precision, which C++20 lacks.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace rowcast {

inline constexpr uint16_t kFloat16Infinity = 0x7C00;

struct Float16 {
  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const double fraction = bits & 1023;
    const double special = fraction == 0 ? HUGE_VAL : NAN;
    const double size =
        exponent == 31 ? special
                       : std::ldexp(exponent == 0 ? 2 * fraction : fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }

  uint16_t bits;
};

struct Float16Rounding {
  uint16_t toward_zero;
  uint16_t nearest;  ///< Ties go to even.
  bool tie;
};

inline Float16Rounding round_to_float16(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto sign = static_cast<uint16_t>(bits >> 48 & 0x8000);
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  if (exponent > 15 || exponent < -25) {
    const uint16_t magnitude = value != value ? 0x7E00 : exponent > 15 ? kFloat16Infinity : 0;
    const auto result = static_cast<uint16_t>(sign | magnitude);
    return {result, result, false};
  }
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const int dropped = 42 + std::max(0, -14 - exponent);
  const uint64_t half = uint64_t{1} << (dropped - 1);
  const uint64_t rest = significand & (2 * half - 1);
  // The significand's leading bit adds the last 1 to the exponent field.
  const auto down =
      static_cast<uint16_t>(sign + (std::max(0, exponent + 14) << 10) + (significand >> dropped));
  return {down, static_cast<uint16_t>(down + (rest + (down & 1) > half ? 1 : 0)), rest == half};
}

inline bool is_infinite_float16(uint16_t bits) { return (bits & 0x7FFF) == kFloat16Infinity; }

}  // namespace rowcast
