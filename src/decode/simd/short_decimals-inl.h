// Signed integers and decimals of up to 12 characters and about nine digits: most numbers in most
// files. A cell is one 32-bit lane of two or three vectors, so a step takes twice as many cells as
// in decimals-inl.h.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// The last twelve bytes of each cell, the last four first.
struct CellEnds {
  HWY_INLINE CellEnds(const char* text, const uint32_t* ends) {
    const auto cell = [&](size_t i) ROWCAST_INLINE {
      return hn::BitCast(d32, load_blocks<4>(d8, text - 12, ends + i));
    };
    const V32 a = cell(0), b = cell(1), c = cell(2), d = cell(3);
    const V64 front = hn::BitCast(d64, hn::InterleaveLower(d32, a, b));
    const V64 back = hn::BitCast(d64, hn::InterleaveLower(d32, c, d));
    words[2] = hn::BitCast(d8, hn::InterleaveLower(d64, front, back));
    words[1] = hn::BitCast(d8, hn::InterleaveUpper(d64, front, back));
    words[0] =
        hn::BitCast(d8, hn::InterleaveLower(d64, hn::BitCast(d64, hn::InterleaveUpper(d32, a, b)),
                                            hn::BitCast(d64, hn::InterleaveUpper(d32, c, d))));
  }

  /// The character that is `count`, from 1 to 12, before each cell's end.
  template <int kWords>
  [[nodiscard]] HWY_INLINE I32 character(I32 count) const {
    const auto word = [&](int w) ROWCAST_INLINE { return hn::BitCast(di32, words[w]); };
    I32 holder = word(0);
    for (int w = 1; w < kWords; ++w)
      holder = hn::IfThenElse(hn::Gt(count, hn::Set(di32, 4 * w)), word(w), holder);
    alignas(16) static constexpr uint32_t kLanes[4] = {0x80808000, 0x80808004, 0x80808008,
                                                       0x8080800C};
    const I32 place = hn::Or(hn::And(hn::Neg(count), hn::Set(di32, 3)),
                             hn::BitCast(di32, hn::LoadDup128(d32, kLanes)));
    return hn::BitCast(di32,
                       hn::TableLookupBytesOr0(hn::BitCast(d8, holder), hn::BitCast(d8, place)));
  }

  Bytes words[3];
};

HWY_INLINE Bytes from_end32(int word, int extra = 0) {
  return hn::BitCast(d8, hn::Set(d32, 0x00010203 + 0x01010101 * uint32_t(4 * word + extra)));
}

/// Exact up to 10^10.
template <int kWords>
HWY_INLINE hn::Vec<decltype(df32)> float_power(I32 power) {
  alignas(64) static constexpr float kPowers[16] = {1, 10, 100, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F};
  const auto pick = [](I32 index) ROWCAST_INLINE {
    if constexpr (hn::MaxLanes(df32) >= 8) {
      return hn::TableLookupLanes(hn::Load(df32, kPowers), hn::IndicesFromVec(df32, index));
    } else {
      return hn::GatherIndex(df32, kPowers, index);
    }
  };
  if constexpr (kWords == 2) return pick(hn::And(power, hn::Set(di32, 7)));
  const I32 most = hn::Min(power, hn::Set(di32, 7));
  return hn::Mul(pick(most), pick(hn::And(hn::Sub(power, most), hn::Set(di32, 7))));
}

/// The state of one vector of cells between passes.
struct ShortDecimal {
  // Written out, since an implicit constructor is not compiled for the target.
  HWY_INLINE ShortDecimal() {}

  Bytes words[3];  ///< The digits' values, with 0 in front.
  I32 length;
  I32 negative;    ///< -1 or 0.
  I32 from_point;  ///< The characters from the point on, or 0 if there is none.
  I32 first;       ///< The character after any sign.
  I32 digits;
  I32 fraction_digits;
  I32 faults;  ///< Negative if the cell must be declined.
};

template <int kWords, bool kPoint, bool kLossless>
HWY_INLINE void find_sign_and_point(const CellEnds& cell, I32 length, char decimal,
                                    ShortDecimal& number) {
  number.length = length;
  number.negative =
      hn::VecFromMask(di32, hn::Eq(cell.character<kWords>(length), hn::Set(di32, '-')));
  const I32 size = hn::Add(length, number.negative);
  if constexpr (kLossless) number.first = cell.character<kWords>(size);
  Bytes points = hn::Zero(d8);
  for (int w = 0; w < kWords; ++w) {
    number.words[w] =
        hn::IfThenElseZero(less(from_end32(w), spread32(size)), hn::Xor(cell.words[w], splat('0')));
    points = hn::Or(points, hn::IfThenElseZero(hn::Eq(number.words[w], splat(decimal ^ '0')),
                                               from_end32(w, 1)));
  }
  number.from_point =
      kPoint ? hn::BitCast(di32, weigh_bytes(points, 0x0101, 0x00010001)) : hn::Zero(di32);
}

/// At most one point is removed, so any other fails the check for digits.
template <int kWords, bool kPoint, bool kLossless>
HWY_INLINE void join_digits(ShortDecimal& number) {
  const auto all = [](int32_t value) ROWCAST_INLINE { return hn::Set(di32, value); };
  const I32 after_point = hn::Sub(number.from_point, all(1));
  Bytes words[3] = {number.words[0], number.words[1], kWords > 2 ? number.words[2] : hn::Zero(d8)};
  for (int w = 0; kPoint && w < kWords; ++w) {
    V32 moved = hn::ShiftLeft<8>(hn::BitCast(d32, words[w]));
    if (w + 1 < kWords) moved = hn::Or(moved, hn::ShiftRight<24>(hn::BitCast(d32, words[w + 1])));
    words[w] = hn::IfThenElse(less(from_end32(w), spread32(hn::And(after_point, all(0x7F)))),
                              words[w], hn::BitCast(d8, moved));
  }
  const I32 fraction = number.fraction_digits = kPoint ? hn::Max(after_point, all(0)) : all(0);
  const I32 whole =
      hn::Sub(hn::Add(number.length, number.negative), kPoint ? number.from_point : all(0));
  const I32 upper = kWords > 2 ? hn::BitCast(di32, four_digits(words[2])) : all(0);
  number.digits =
      hn::Add(hn::Add(hn::Mul(upper, all(100000000)), hn::BitCast(di32, four_digits(words[0]))),
              hn::Mul(hn::BitCast(di32, four_digits(words[1])), all(10000)));
  // Up to 2,099,999,999 fits a lane.
  I32 faults = hn::Or(hn::Or(hn::Sub(all(4 * kWords), number.length), hn::Sub(all(20), upper)),
                      hn::Sub(hn::Add(whole, fraction), all(1)));
  if constexpr (kPoint && kWords > 2) faults = hn::Or(faults, hn::Sub(all(10), fraction));
  if constexpr (kLossless)
    faults =
        hn::Or(faults, hn::IfThenElseZero(hn::Eq(number.first, all('0')), hn::Sub(all(1), whole)));
  const Bytes excess = hn::SaturatedSub(hn::Max(hn::Max(words[0], words[1]), words[2]), splat(9));
  number.faults = hn::IfThenElse(hn::Eq(hn::BitCast(di32, excess), all(0)), faults, all(-1));
}

/// A float is one division of two exact values, which rounds correctly. Returns the faults.
template <int kWords, bool kLossless, class T>
HWY_INLINE I32 store_short_decimal(const ShortDecimal& number, T* out) {
  if constexpr (std::is_integral_v<T>) {
    store_small(hn::BitCast(d32, hn::Sub(hn::Xor(number.digits, number.negative), number.negative)),
                out);
    return number.faults;
  } else {
    const auto power = hn::Or(float_power<kWords>(number.fraction_digits),
                              hn::BitCast(df32, hn::ShiftLeft<31>(number.negative)));
    if constexpr (std::is_same_v<T, double>) {
      const hn::Half<decltype(di32)> integers;
      const hn::Half<decltype(df32)> floats;
      hn::StoreU(hn::Div(hn::PromoteTo(df64, hn::LowerHalf(integers, number.digits)),
                         hn::PromoteTo(df64, hn::LowerHalf(floats, power))),
                 df64, out);
      hn::StoreU(hn::Div(hn::PromoteTo(df64, hn::UpperHalf(integers, number.digits)),
                         hn::PromoteTo(df64, hn::UpperHalf(floats, power))),
                 df64, out + hn::Lanes(df64));
      return number.faults;
    } else {
      hn::StoreU(hn::Div(hn::ConvertTo(df32, number.digits), power), df32, out);
      // Below 2^23 the error is under half of the last digit, so the value prints back.
      const I32 too_long =
          hn::Sub(hn::Set(di32, kLossless ? (1 << 23) - 1 : 1 << 24), number.digits);
      // An integer is rounded only by its conversion.
      return hn::Or(number.faults,
                    kLossless ? too_long : hn::And(too_long, hn::Neg(number.fraction_digits)));
    }
  }
}

template <class T, int kWords, bool kLossless = false>
size_t short_decimals(const Cells& given, const NumberRules& given_rules, void* out,
                      uint32_t* declined) {
  if (!kLossless && given_rules.lossless)
    return short_decimals<T, kWords, true>(given, given_rules, out, declined);
  const Cells cells = given;
  const NumberRules rules = given_rules;
  constexpr bool kPoint = std::is_floating_point_v<T>;
  ShortDecimal numbers[kSlots];
  const auto load = [&](size_t first, size_t slot) ROWCAST_INLINE {
    const V32 gap =
        hn::Sub(hn::LoadU(d32, cells.end + first), hn::LoadU(d32, cells.before + first));
    find_sign_and_point<kWords, kPoint, kLossless>(
        CellEnds(cells.text, cells.end + first), hn::Sub(hn::BitCast(di32, gap), hn::Set(di32, 1)),
        rules.decimal, numbers[slot]);
  };
  const auto join = [&](size_t, size_t slot)
                        ROWCAST_INLINE { join_digits<kWords, kPoint, kLossless>(numbers[slot]); };
  const auto store = [&](size_t, size_t slot, T* to) ROWCAST_INLINE {
    const uint64_t proved = ~mask_bits(
        di32, hn::Lt(store_short_decimal<kWords, kLossless>(numbers[slot], to), hn::Zero(di32)));
    return rules.has_fill ? proved | fill_empty(numbers[slot].length, rules.fill, to) : proved;
  };
  return convert_in_passes<hn::MaxLanes(d32)>(cells, static_cast<T*>(out), declined, store, load,
                                              join);
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
