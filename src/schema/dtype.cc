#include "schema/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "base/float16.h"
#include "base/float_mode.h"

namespace rowcast {
namespace {

static_assert(std::endian::native == std::endian::little, "values are kept in their low bytes");

struct Traits {
  std::string_view name;
  size_t size;
};

constexpr std::array<Traits, 14> kTraits = {{
    {"float16", 2},
    {"float32", 4},
    {"float64", 8},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"bool", 1},
    {"str", sizeof(std::string_view)},
    {"bytes", sizeof(std::string_view)},
}};

template <class Number>
std::optional<uint64_t> float_bits(Number number, DType dtype) {
  const auto wide = static_cast<double>(number);
  if (dtype == DType::float64) return std::bit_cast<uint64_t>(wide);
  if (dtype == DType::float32) {
    std::optional<StandardFloats> floats;
    if (wide != 0 && std::abs(wide) < std::numeric_limits<float>::min()) floats.emplace();
    // `volatile` keeps the compiler from moving the conversion out of that float mode.
    const volatile auto narrow =
        static_cast<float>(static_cast<const volatile decltype(number)&>(number));
    if (std::isinf(narrow) && !std::isinf(wide)) return std::nullopt;
    return std::bit_cast<uint32_t>(float{narrow});
  }
  const uint16_t half = round_to_float16(wide).nearest;
  if (is_infinite_float16(half) && !std::isinf(wide)) return std::nullopt;
  return half;
}

}  // namespace

size_t size_of(DType dtype) { return kTraits.at(static_cast<size_t>(dtype)).size; }

std::string_view name_of(DType dtype) { return kTraits.at(static_cast<size_t>(dtype)).name; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kTraits, name, &Traits::name);
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<DType>(found - kTraits.begin());
}

uint64_t largest(DType dtype) {
  if (dtype == DType::boolean) return 1;
  return UINT64_MAX >> (64 - 8 * size_of(dtype) + (is_signed_integer(dtype) ? 1 : 0));
}

int64_t smallest(DType dtype) {
  return is_signed_integer(dtype) ? -static_cast<int64_t>(largest(dtype)) - 1 : 0;
}

std::optional<uint64_t> bits_of(const Value& value, DType dtype) {
  if (const auto* real = std::get_if<double>(&value)) {
    if (is_float(dtype)) return float_bits(*real, dtype);
    if (*real != std::trunc(*real) || *real < -0x1p63 || *real >= 0x1p64) return std::nullopt;
    return *real < 0 ? bits_of(static_cast<int64_t>(*real), dtype)
                     : bits_of(static_cast<uint64_t>(*real), dtype);
  }
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    if (is_float(dtype)) return float_bits(*whole, dtype);
    if (*whole >= 0) return bits_of(static_cast<uint64_t>(*whole), dtype);
    return *whole >= smallest(dtype) ? std::optional<uint64_t>(*whole) : std::nullopt;
  }
  if (const auto* natural = std::get_if<uint64_t>(&value)) {
    if (is_float(dtype)) return float_bits(*natural, dtype);
    if (*natural <= largest(dtype)) return *natural;
  }
  return std::nullopt;
}

}  // namespace rowcast
