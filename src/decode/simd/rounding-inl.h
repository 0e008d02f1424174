// Rounds digits times a power of ten to the nearest float, or declines if that cannot be proved.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Exact below 2^52.
HWY_INLINE Doubles to_double(V64 value) {
  const Doubles magic = hn::Set(df64, 0x1p52);
  return hn::Sub(hn::BitCast(df64, hn::Or(value, hn::BitCast(d64, magic))), magic);
}

/// Exactly a * b - product, where product is a * b rounded.
HWY_INLINE Doubles product_error(Doubles a, Doubles b, Doubles product) {
#if HWY_NATIVE_FMA
  return hn::MulSub(a, b, product);
#else
  // Dekker: halves of 26 bits multiply without rounding.
  const auto high_half = [](Doubles value) ROWCAST_INLINE {
    const Doubles scaled = hn::Mul(value, hn::Set(df64, 0x1p27 + 1));
    return hn::Sub(scaled, hn::Sub(scaled, value));
  };
  const Doubles a1 = high_half(a);
  const Doubles b1 = high_half(b);
  const Doubles a2 = hn::Sub(a, a1);
  const Doubles b2 = hn::Sub(b, b1);
  const Doubles most = hn::Add(hn::Sub(hn::Mul(a1, b1), product), hn::Mul(a1, b2));
  return hn::Add(hn::Add(most, hn::Mul(a2, b1)), hn::Mul(a2, b2));
#endif
}

/// The value (upper * 10^8 + lower) * 10^(power - kLargestPower).
struct Scientific {
  Doubles upper;  ///< A whole number, held exactly.
  Doubles lower;
  V64 power;
};

struct Rounded {
  Doubles value;
  Mask64 proved;
};

HWY_INLINE Doubles look_up(const double* table, V64 index) {
  return hn::GatherIndex(df64, table, hn::BitCast(di64, index));
}

/// Whether every double within `kUnits` ULPs of `value` narrows to the same float, given that the
/// float is normal. That holds if the 29 bits that narrowing drops are not near one half.
template <int kUnits = 16>
HWY_INLINE Mask64 clear_of_midpoints(Doubles value) {
  const V64 past_half = hn::Sub(hn::BitCast(d64, value), hn::Set(d64, 0x10000000 + kUnits + 1));
  return below(hn::And(past_half, hn::Set(d64, 0x1FFFFFFF)), 0x20000000 - 2 * kUnits - 1);
}

template <int kUnits = 16>
HWY_INLINE Mask64 narrows_safely(Doubles value) {
  const auto normal =
      hn::And(hn::Gt(value, hn::Set(df64, 0x1p-125)), hn::Lt(value, hn::Set(df64, 0x1p127)));
  return hn::Or(is_zero(hn::BitCast(d64, value)),
                hn::And(clear_of_midpoints<kUnits>(value), hn::RebindMask(d64, normal)));
}

/// 10^(power - kLargestPower), within three roundings if it is 10^-128 to 10^127. Beyond those it
/// is still too large or too small for a float32, whatever 24 digits it multiplies.
template <bool kSmall>
HWY_INLINE Doubles rough_power(V64 power, const PowersOfTen& powers) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // A table in two registers is several times quicker than a gather.
  const auto pick = [](const double* table, V64 index) ROWCAST_INLINE {
    return Doubles{
        _mm512_permutex2var_pd(_mm512_loadu_pd(table), index.raw, _mm512_loadu_pd(table + 8))};
  };
  if constexpr (kSmall)
    return pick(&powers.high[kLargestPower - 15], hn::Sub(power, hn::Set(d64, kLargestPower - 15)));
  const V64 clamped =
      hn::Min(hn::Max(power, hn::Set(d64, kLargestPower - 128)), hn::Set(d64, kLargestPower + 127));
  const V64 index = hn::Sub(clamped, hn::Set(d64, kLargestPower - 128));
  return hn::Mul(pick(&powers.high[kLargestPower], index),
                 pick(powers.every_16th.data(), hn::ShiftRight<4>(index)));
#else
  return look_up(powers.high.data(), power);
#endif
}

/// The digits, the power and the product round at most six times, so the error is within 6 ULPs of
/// a double. `kSmall` promises a power from 10^-15 to 1.
template <bool kSmall>
HWY_INLINE Rounded round_for_float32(const Scientific& number, const PowersOfTen& powers) {
  const Doubles digits = hn::MulAdd(number.upper, hn::Set(df64, 1e8), number.lower);
  const Doubles value = hn::Mul(digits, rough_power<kSmall>(number.power, powers));
  return {value, kSmall ? clear_of_midpoints(value) : narrows_safely(value)};
}

/// Computes the value in double-double, with a relative error under 2^-90. The result is proved if
/// moving it by 2^-80 of itself either way rounds to the same double.
template <class T>
HWY_INLINE Rounded round_precisely(const Scientific& number, const PowersOfTen& powers,
                                   bool lossless) {
  const Doubles shift = hn::Set(df64, 1e8);
  const Doubles shifted = hn::Mul(number.upper, shift);
  const Doubles rest = hn::Add(product_error(number.upper, shift, shifted), number.lower);
  const Doubles digits = hn::Add(shifted, rest);
  const Doubles digits_low = hn::Sub(rest, hn::Sub(digits, shifted));

  const Doubles unit = look_up(powers.high.data(), number.power);
  const Doubles high = hn::Mul(digits, unit);
  const Doubles low = hn::MulAdd(digits, look_up(powers.low.data(), number.power),
                                 hn::MulAdd(digits_low, unit, product_error(digits, unit, high)));
  const Doubles margin = hn::Mul(high, hn::Set(df64, 0x1p-80));
  Doubles value = hn::Add(high, hn::Add(low, margin));
  Mask64 proved = hn::RebindMask(d64, hn::Eq(value, hn::Add(high, hn::Sub(low, margin))));
  if constexpr (std::is_same_v<T, float>) {
    proved = narrows_safely(value);
    value = hn::PromoteTo(df64, hn::DemoteTo(hn::Rebind<float, decltype(df64)>(), value));
  }
  if (lossless) {
    // Within half a unit of the last digit written, the value prints back as it was.
    const Doubles error = hn::Abs(hn::Sub(hn::Sub(value, high), low));
    proved =
        hn::And(proved, hn::RebindMask(d64, hn::Lt(error, hn::Mul(unit, hn::Set(df64, 0.499)))));
  }
  return {value, proved};
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
