// From digits and a power of ten to the correctly rounded float, or to a refusal.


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
  const auto high_half = [](Doubles value) HWY_ATTR {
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

/// Whether every double within 16 units of `value` in the last place narrows to one normal float.
/// The 29 bits that narrowing drops are then not near a half, so no midpoint is that close.
HWY_INLINE Mask64 narrows_safely(Doubles value) {
  const V64 bits = hn::BitCast(d64, value);
  const V64 from_half = hn::And(hn::Sub(bits, hn::Set(d64, 0x10000000 - 16)), hn::Set(d64, 0x1FFFFFFF));
  const auto normal = hn::And(hn::Gt(value, hn::Set(df64, 0x1p-125)), hn::Lt(value, hn::Set(df64, 0x1p127)));
  return hn::Or(is_zero(bits), hn::AndNot(below(from_half, 33), hn::RebindMask(d64, normal)));
}

/// Four roundings (two in the digits, the power, the product) stay within 4 units of a double.
HWY_INLINE Rounded round_for_float32(const Scientific& number, const PowersOfTen& powers) {
  const Doubles digits = hn::MulAdd(number.upper, hn::Set(df64, 1e8), number.lower);
  const Doubles value = hn::Mul(digits, look_up(powers.high.data(), number.power));
  return {value, narrows_safely(value)};
}

/// The same in double-double, whose relative error is under 2^-90. If moving the result by 2^-80
/// either way rounds alike, that is the correct double.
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
    proved = hn::And(proved, hn::RebindMask(d64, hn::Lt(error, hn::Mul(unit, hn::Set(df64, 0.499)))));
  }
  return {value, proved};
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
