// Signed integers and decimals of up to 24 characters, with or without an exponent.
// A cell is one 64-bit lane of `kWords` vectors, right-aligned, and nothing branches on its text.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Copies each 64-bit lane's low byte to all eight of its bytes.
HWY_INLINE Bytes spread(V64 lanes) {
  alignas(16) static constexpr uint8_t kLow[16] = {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8};
  return hn::TableLookupBytes(hn::BitCast(d8, lanes), hn::LoadDup128(d8, kLow));
}

/// How many characters follow each byte of the `word`th word from the end, plus `extra`.
HWY_INLINE Bytes from_end(int word, int extra = 0) {
  return hn::BitCast(
      d8, hn::Set(d64, 0x0001020304050607 + 0x0101010101010101 * uint64_t(8 * word + extra)));
}

HWY_INLINE ByteMask less(Bytes a, Bytes b) {
  return hn::RebindMask(d8, hn::Lt(hn::BitCast(di8, a), hn::BitCast(di8, b)));
}

HWY_INLINE Mask64 all_digits(Bytes values) {
  return is_zero(hn::BitCast(d64, hn::SaturatedSub(values, splat(9))));
}

HWY_INLINE Bytes last_word(const char* text, const uint32_t* ends) {
  return hn::BitCast(d8, load_word_pairs(text - 16, ends).second);
}

/// Summing `from_end + kMark` over the matching bytes gives both their count and position: 0 for no
/// match, kMark plus the position for one, and at least 2 * kMark for more.
inline constexpr int kMark = 64;

template <int kWords>
struct Mantissa {
  // Written out, since an implicit constructor is not compiled for the target.
  HWY_INLINE Mantissa() {}

  V64 groups[kWords];  ///< Eight digits each, least significant first.
  V64 negative;        ///< 1 or 0.
  V64 fraction_digits;
  Mask64 valid;
};

template <bool kPoint, int kWords>
HWY_INLINE void read_mantissa(const char* text, const uint32_t* ends, V64 length,
                              const NumberRules& rules, Mantissa<kWords>& mantissa) {
  Bytes words[kWords];
  const WordPair last = load_word_pairs(text - 16, ends);
  words[0] = hn::BitCast(d8, last.second);
  if constexpr (kWords > 1) words[1] = hn::BitCast(d8, last.first);
  if constexpr (kWords > 2) words[2] = last_word(text - 16, ends);

  const Bytes lengths = spread(length);
  Bytes digits[kWords + 1];
  digits[kWords] = hn::Zero(d8);
  Bytes largest = hn::Zero(d8);
  Bytes signs = hn::Zero(d8);
  Bytes points = hn::Zero(d8);
  for (int w = 0; w < kWords; ++w) {
    const ByteMask sign = hn::And(hn::Eq(lengths, from_end(w, 1)), hn::Eq(words[w], splat('-')));
    ByteMask digit = hn::AndNot(sign, less(from_end(w), lengths));
    signs = hn::IfThenElse(sign, splat(1), signs);
    if constexpr (kPoint) {
      const ByteMask point = hn::And(digit, hn::Eq(words[w], splat(rules.decimal)));
      points = hn::SaturatedAdd(points, hn::IfThenElseZero(point, from_end(w, kMark)));
      digit = hn::AndNot(point, digit);
    }
    digits[w] = hn::IfThenElseZero(digit, hn::Xor(words[w], splat('0')));
    largest = hn::Max(largest, digits[w]);
  }

  mantissa.negative = hn::SumsOf8(signs);
  const V64 point = kPoint ? hn::SumsOf8(points) : hn::Zero(d64);
  mantissa.fraction_digits = hn::And(point, hn::Set(d64, kMark - 1));
  const V64 unsigned_length = hn::Sub(length, mantissa.negative);
  const V64 digit_count = hn::Sub(unsigned_length, hn::ShiftRight<6>(point));
  mantissa.valid = hn::And(hn::And(all_digits(largest), below(length, 8 * kWords + 1)),
                           hn::AndNot(is_zero(digit_count), below(point, 2 * kMark)));
  if (rules.lossless) {
    const Bytes first = spread(unsigned_length);
    Bytes leading = hn::Zero(d8);
    for (int w = 0; w < kWords; ++w) {
      leading = hn::IfThenElse(hn::Eq(first, from_end(w, 1)), digits[w], leading);
    }
    const Mask64 padded = hn::AndNot(below(hn::Sub(digit_count, mantissa.fraction_digits), 2),
                                     is_zero(hn::BitCast(d64, leading)));
    mantissa.valid = hn::AndNot(padded, mantissa.valid);
  }

  // With no point this is kMark, beyond every byte.
  const Bytes after_point = spread(hn::Xor(point, hn::Set(d64, kMark)));
  for (int w = 0; w < kWords; ++w) {
    Bytes closed = digits[w];
    if constexpr (kPoint) {
      const V64 moved = hn::Or(hn::ShiftLeft<8>(hn::BitCast(d64, digits[w])),
                               hn::ShiftRight<56>(hn::BitCast(d64, digits[w + 1])));
      closed = hn::IfThenElse(less(from_end(w), after_point), digits[w], hn::BitCast(d8, moved));
    }
    mantissa.groups[w] = eight_digits(closed);
  }
}

/// A lane's value as the bits of `T`, and whether it is proven.
struct Converted {
  V64 bits;
  Mask64 proved;
};

template <class T, int kWords>
HWY_INLINE Converted to_integer(const Mantissa<kWords>& mantissa) {
  V64 value = mantissa.groups[0];
  Mask64 proved = mantissa.valid;
  if constexpr (kWords > 1) value = hn::Add(value, times(mantissa.groups[1], 100000000));
  if constexpr (kWords > 2) {
    // 922e16 is the last multiple of 10^16 below 2^63, and 10^16 is 5^4 * 5^12 * 2^16.
    proved = hn::And(proved, below(mantissa.groups[2], 922));
    value = hn::Add(value, hn::ShiftLeft<16>(times(times(mantissa.groups[2], 625), 244140625)));
  }
  if constexpr (sizeof(T) == 4 && kWords > 1)
    proved = hn::And(proved, below(value, int64_t{1} << 31));
  const V64 flip = hn::Sub(hn::Zero(d64), mantissa.negative);
  return {hn::Sub(hn::Xor(value, flip), flip), proved};
}

template <class T, int kWords>
HWY_INLINE Converted to_float(const Mantissa<kWords>& mantissa, V64 power,
                              const PowersOfTen& powers, bool lossless) {
  Mask64 proved = mantissa.valid;
  V64 upper = hn::Zero(d64);
  if constexpr (kWords > 1) upper = mantissa.groups[1];
  if constexpr (kWords > 2) {
    proved = hn::And(proved, below(mantissa.groups[2], 45000000));  // Keeps `upper` under 2^52.
    upper = hn::Add(upper, times(mantissa.groups[2], 100000000));
  }
  const Scientific number{to_double(upper), to_double(mantissa.groups[0]),
                          hn::Sub(power, mantissa.fraction_digits)};
  const Rounded rounded = std::is_same_v<T, float> && !lossless
                              ? round_for_float32<(kWords < 3)>(number, powers)
                              : round_precisely<T>(number, powers, lossless);
  return {hn::Or(hn::BitCast(d64, rounded.value), hn::ShiftLeft<63>(mantissa.negative)),
          hn::And(proved, rounded.proved)};
}

/// Stores the lanes, with the default for empty cells, and returns a bit for each that is right.
template <class T>
HWY_INLINE uint64_t store_converted(Converted converted, V64 length, const NumberRules& rules,
                                    T* out) {
  const Mask64 empty = rules.has_fill ? is_zero(length) : hn::FirstN(d64, 0);
  const V64 bits = hn::IfThenElse(empty, hn::Set(d64, rules.fill), converted.bits);
  const hn::Rebind<T, decltype(d64)> d;
  if constexpr (sizeof(T) == 8) {
    hn::StoreU(hn::BitCast(d, bits), d, out);
  } else if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(hn::DemoteTo(d, hn::BitCast(df64, bits)), d, out);
  } else {
    hn::StoreU(hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<decltype(d)>(), bits)), d, out);
  }
  return mask_bits(d64, hn::Or(converted.proved, empty));
}

/// Makes `lossless` a compile-time constant, which keeps its steps out of the usual loop. Also
/// widens a float default to double, since floats are doubles until they are stored.
template <class T, bool kLossless>
HWY_INLINE NumberRules prepared(NumberRules rules) {
  rules.lossless = kLossless;
  if constexpr (std::is_same_v<T, float>) {
    const double fill = std::bit_cast<float>(static_cast<uint32_t>(rules.fill));
    rules.fill = std::bit_cast<uint64_t>(fill);
  }
  return rules;
}

template <class T, int kWords>
HWY_INLINE Converted convert(const Mantissa<kWords>& mantissa, V64 power, const PowersOfTen& powers,
                             const NumberRules& rules) {
  if constexpr (std::is_floating_point_v<T>) {
    return to_float<T>(mantissa, power, powers, rules.lossless);
  } else {
    return to_integer<T>(mantissa);
  }
}

template <class T, int kWords, bool kLossless = false>
size_t plain_decimals(const Cells& given, const NumberRules& given_rules, void* out,
                      uint32_t* declined) {
  if (!kLossless && given_rules.lossless)
    return plain_decimals<T, kWords, true>(given, given_rules, out, declined);
  const Cells cells = given;
  const NumberRules rules = prepared<T, kLossless>(given_rules);
  const PowersOfTen& powers = powers_of_ten();
  Mantissa<kWords> mantissas[kSlots];
  const auto length_at = [&](size_t first) ROWCAST_INLINE {
    return load_lengths(cells.before + first, cells.end + first);
  };
  const auto read = [&](size_t first, size_t slot) ROWCAST_INLINE {
    read_mantissa<std::is_floating_point_v<T>>(cells.text, cells.end + first, length_at(first),
                                               rules, mantissas[slot]);
  };
  const auto store = [&](size_t first, size_t slot, T* to) ROWCAST_INLINE {
    return store_converted(convert<T>(mantissas[slot], hn::Set(d64, kLargestPower), powers, rules),
                           length_at(first), rules, to);
  };
  return convert_in_passes<hn::MaxLanes(d64)>(cells, static_cast<T*>(out), declined, store, read);
}

/// An exponent or a ".0" at the end of a cell. An invalid suffix gets length 0, so it stays part of
/// the mantissa and fails there.
struct Suffix {
  V64 length;
  V64 power;
};

/// Reads an exponent: "e" and up to four more characters, including an optional sign.
HWY_INLINE Suffix read_exponent(Bytes word, V64 length) {
  const ByteMask near_end = less(from_end(0), hn::Min(spread(length), splat(5)));
  const ByteMask letter = hn::And(near_end, hn::Eq(hn::Or(word, splat(0x20)), splat('e')));
  const V64 after =
      hn::Xor(hn::SumsOf8(hn::IfThenElseZero(letter, from_end(0, kMark))), hn::Set(d64, kMark));
  const Bytes afters = spread(after);
  const ByteMask first = hn::Eq(afters, from_end(0, 1));
  const ByteMask minus = hn::And(first, hn::Eq(word, splat('-')));
  const ByteMask sign = hn::Or(minus, hn::And(first, hn::Eq(word, splat('+'))));
  const ByteMask digit = hn::AndNot(sign, less(from_end(0), afters));
  const Bytes digits = hn::IfThenElseZero(digit, hn::Xor(word, splat('0')));
  const V64 size = hn::ShiftRight<32>(hn::BitCast(d64, four_digits(digits)));
  // The fraction may take up to kMark more from the power.
  const Mask64 valid = hn::AndNot(
      is_zero(hn::BitCast(d64, hn::VecFromMask(d8, digit))),
      hn::And(hn::And(below(after, 5), all_digits(digits)), below(size, kLargestPower - kMark)));
  const V64 signed_size = hn::IfThenElse(is_zero(hn::BitCast(d64, hn::VecFromMask(d8, minus))),
                                         size, hn::Sub(hn::Zero(d64), size));
  return {hn::IfThenElseZero(valid, hn::Add(after, hn::Set(d64, 1))),
          hn::Add(hn::IfThenElseZero(valid, signed_size), hn::Set(d64, kLargestPower))};
}

/// Reads the ".0" of an integer that was written as a float.
HWY_INLINE Suffix read_zero_fraction(Bytes word, V64 length, char decimal) {
  const ByteMask point = hn::And(less(from_end(0), spread(length)), hn::Eq(word, splat(decimal)));
  const V64 after =
      hn::Xor(hn::SumsOf8(hn::IfThenElseZero(point, from_end(0, kMark))), hn::Set(d64, kMark));
  const Bytes digits =
      hn::IfThenElseZero(less(from_end(0), spread(after)), hn::Xor(word, splat('0')));
  const Mask64 valid = hn::And(below(after, 8), is_zero(hn::BitCast(d64, digits)));
  return {hn::IfThenElseZero(valid, hn::Add(after, hn::Set(d64, 1))), hn::Zero(d64)};
}

template <class T, bool kLossless = false>
size_t suffixed_decimals(const Cells& given, const NumberRules& given_rules, void* out,
                         uint32_t* declined) {
  if (!kLossless && given_rules.lossless)
    return suffixed_decimals<T, true>(given, given_rules, out, declined);
  constexpr size_t kLanes = hn::MaxLanes(d64);
  const hn::Rebind<uint32_t, decltype(d64)> narrow;
  const Cells cells = given;
  const NumberRules rules = prepared<T, kLossless>(given_rules);
  const PowersOfTen& powers = powers_of_ten();
  alignas(64) uint32_t ends[kSlots][kLanes];
  V64 exponents[kSlots];
  Mantissa<3> mantissas[kSlots];
  const auto length_at = [&](size_t first) ROWCAST_INLINE {
    return load_lengths(cells.before + first, cells.end + first);
  };
  const auto read_suffix = [&](size_t first, size_t slot) ROWCAST_INLINE {
    const Bytes word = last_word(cells.text, cells.end + first);
    const Suffix suffix = std::is_floating_point_v<T>
                              ? read_exponent(word, length_at(first))
                              : read_zero_fraction(word, length_at(first), rules.decimal);
    hn::Store(hn::Sub(hn::LoadU(narrow, cells.end + first), hn::TruncateTo(narrow, suffix.length)),
              narrow, ends[slot]);
    exponents[slot] = suffix.power;
  };
  const auto read_digits = [&](size_t first, size_t slot) ROWCAST_INLINE {
    read_mantissa<std::is_floating_point_v<T>>(cells.text, ends[slot],
                                               load_lengths(cells.before + first, ends[slot]),
                                               rules, mantissas[slot]);
  };
  const auto store = [&](size_t first, size_t slot, T* to) ROWCAST_INLINE {
    return store_converted(convert<T>(mantissas[slot], exponents[slot], powers, rules),
                           length_at(first), rules, to);
  };
  return convert_in_passes<kLanes>(cells, static_cast<T*>(out), declined, store, read_suffix,
                                   read_digits);
}

inline size_t blank_word(const Cells& given, std::string_view word, uint32_t* before) {
  const hn::Rebind<uint32_t, decltype(d64)> narrow;
  const Cells cells = given;
  uint64_t bytes = 0;
  std::memcpy(&bytes, word.data(), word.size());
  const V64 size = hn::Set(d64, word.size());
  const auto spare_bits = static_cast<int>(64 - 8 * word.size());
  size_t count = 0;
  for (size_t first = 0; first < cells.count; first += hn::Lanes(d64)) {
    const V64 last = hn::BitCast(d64, last_word(cells.text, cells.end + first));
    const Mask64 found =
        hn::And(hn::Eq(hn::ShiftRightSame(last, spare_bits), hn::Set(d64, bytes)),
                hn::Eq(load_lengths(cells.before + first, cells.end + first), size));
    const auto skipped = hn::TruncateTo(narrow, hn::IfThenElseZero(found, size));
    hn::StoreU(hn::Add(hn::LoadU(narrow, cells.before + first), skipped), narrow, before + first);
    count += hn::CountTrue(d64, found);
  }
  return count;
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
