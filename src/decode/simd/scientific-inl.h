// Converts cells in printf's %e format, which numpy.savetxt uses, to float32. Apart from the sign
// they have one layout, so each character has a known place. The first 14 digits nearly always
// decide the rounding.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// The range of values that each of 16 bytes of such a cell may have, as two words.
struct ScientificPattern {
  /// Covers the bytes from offset `first` of an unsigned cell of `size` characters.
  HWY_INLINE ScientificPattern(int first, int size, char decimal) {
    uint8_t least[16];
    uint8_t range[16];
    for (int i = 0, at = first; i < 16; ++i, ++at) {
      const bool is_mark = at == 1 || at == size - 4;
      least[i] = at == 1 ? decimal : is_mark ? 'e' : '0';
      // Signs are checked separately.
      range[i] = at < 0 || at >= size || at == size - 3 ? 255 : is_mark ? 0 : 9;
    }
    for (int w = 0; w < 2; ++w) {
      leasts[w] = word_of(least + 8 * w);
      ranges[w] = word_of(range + 8 * w);
    }
  }

  static HWY_INLINE Bytes word_of(const uint8_t* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return hn::BitCast(d8, hn::Set(d64, word));
  }

  [[nodiscard]] HWY_INLINE Bytes values(V64 word, int w) const {
    return hn::Xor(hn::BitCast(d8, word), leasts[w]);
  }
  [[nodiscard]] HWY_INLINE Bytes excess(const WordPair& words) const {
    return hn::Or(hn::SaturatedSub(values(words.first, 0), ranges[0]),
                  hn::SaturatedSub(values(words.second, 1), ranges[1]));
  }

  Bytes leasts[2];
  Bytes ranges[2];
};

/// Looks for a cell like "1.5e+00" among the first few. Returns its size without the sign, or 0.
inline int scientific_size(const Cells& cells) {
  for (size_t i = 0; i < HWY_MIN(cells.count, size_t{8}); ++i) {
    const size_t size = cells[i].size() - (cells[i].starts_with('-') ? 1 : 0);
    if (size >= 7 && size <= 31 && cells[i].end()[-4] == 'e') return static_cast<int>(size);
  }
  return 0;
}

inline size_t scientific_floats(const Cells& given, const NumberRules& given_rules, void* out,
                                uint32_t* declined) {
  const int size = given_rules.lossless ? 0 : scientific_size(given);
  if (size == 0) {
    for (uint32_t i = 0; i < given.count; ++i) declined[i] = i;
    return given.count;
  }
  const Cells cells = given;
  const NumberRules rules = prepared<float, false>(given_rules);
  const PowersOfTen& powers = powers_of_ten();
  const ScientificPattern front(-1, size, rules.decimal);
  const ScientificPattern back(size - 16, size, rules.decimal);
  const auto all = [](uint64_t value) ROWCAST_INLINE { return hn::Set(d64, value); };
  const auto digits_of = [&](V64 word, int w) ROWCAST_INLINE {
    // Byte i is character i - 1, and the digits end four from the last.
    const uint64_t kept = low_bits(8 * static_cast<size_t>(HWY_MAX(size - 3 - 8 * w, 0)));
    return hn::And(hn::BitCast(d64, front.values(word, w)), all(kept));
  };
  V64 lengths[kSlots], heads[kSlots], tails[kSlots], exponents[kSlots], signs[kSlots],
      valids[kSlots];
  const auto load = [&](size_t first, size_t slot) ROWCAST_INLINE {
    const V64 length = lengths[slot] = load_lengths(cells.before + first, cells.end + first);
    const WordPair start = load_word_pairs(cells.text - size - 1, cells.end + first);
    const WordPair end = load_word_pairs(cells.text - 16, cells.end + first);
    const Mask64 negative =
        hn::And(hn::Eq(length, all(size + 1)), hn::Eq(hn::And(start.first, all(0xFF)), all('-')));
    const V64 sign = hn::And(end.second, all(uint64_t{0xFF} << 40));
    const Mask64 is_small = hn::Eq(sign, all(uint64_t{'-'} << 40));
    const Mask64 valid =
        hn::And(hn::And(hn::Or(negative, hn::Eq(length, all(size))),
                        hn::Or(is_small, hn::Eq(sign, all(uint64_t{'+'} << 40)))),
                is_zero(hn::BitCast(d64, hn::Or(front.excess(start), back.excess(end)))));

    const V64 written = hn::ShiftRight<32>(hn::BitCast(
        d64, four_digits(hn::BitCast(d8, hn::And(end.second, all(uint64_t{0x0F0F} << 48))))));
    exponents[slot] = hn::IfThenElse(is_small, hn::Sub(all(0), written), written);
    heads[slot] = digits_of(start.first, 0);
    tails[slot] = digits_of(start.second, 1);
    signs[slot] = hn::IfThenElseZero(negative, all(uint64_t{1} << 63));
    // If the first digit is not 0, the dropped digits are under 10^-13 of the value, or 901 ULPs.
    const V64 late = hn::Or(hn::BitCast(d64, back.values(end.first, 0)),
                            hn::ShiftLeft<32>(hn::BitCast(d64, back.values(end.second, 1))));
    const Mask64 is_rough = hn::AndNot(is_zero(hn::And(late, all(size <= 19 ? 0 : UINT64_MAX))),
                                       is_zero(hn::And(heads[slot], all(0xFF00))));
    valids[slot] = hn::VecFromMask(d64, hn::AndNot(is_rough, valid));
  };
  const auto join = [&](size_t, size_t slot) ROWCAST_INLINE {
    const V64 upper = hn::Or(hn::And(heads[slot], all(UINT64_MAX << 24)),
                             hn::ShiftLeft<8>(hn::And(heads[slot], all(0xFF00))));
    const V64 digits = hn::Add(times(eight_digits(hn::BitCast(d8, upper)), 100000000),
                               eight_digits(hn::BitCast(d8, tails[slot])));
    heads[slot] = hn::BitCast(
        d64,
        hn::Mul(to_double(digits),
                rough_power<false>(hn::Add(exponents[slot], all(kLargestPower - 13)), powers)));
  };
  const auto store = [&](size_t, size_t slot, float* to) ROWCAST_INLINE {
    const Mask64 proved = hn::And(hn::MaskFromVec(valids[slot]),
                                  narrows_safely<1024>(hn::BitCast(df64, heads[slot])));
    return store_converted({hn::Or(heads[slot], signs[slot]), proved}, lengths[slot], rules, to);
  };
  return convert_in_passes<hn::MaxLanes(d64)>(cells, static_cast<float*>(out), declined, store,
                                              load, join);
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
