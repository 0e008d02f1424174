// Hexadecimal integers of up to 16 digits, a cell to a 64-bit lane.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// The value of the `word`th group of eight characters from each cell's end. Sets bits in `excess`
/// for a character that is not a hex digit.
HWY_INLINE V64 eight_hex_digits(V64 characters, int word, Bytes lengths, Bytes& excess) {
  const Bytes own =
      hn::IfThenElse(less(from_end(word), lengths), hn::BitCast(d8, characters), splat('0'));
  const Bytes digit = hn::Sub(own, splat('0'));
  const Bytes letter = hn::Sub(hn::Or(own, splat(0x20)), splat('a'));
  excess = hn::Or(excess,
                  hn::Min(hn::SaturatedSub(digit, splat(9)), hn::SaturatedSub(letter, splat(5))));
  const auto nibbles = hn::BitCast(d16, hn::Min(digit, hn::Add(letter, splat(10))));
  // Each pair of nibbles makes a byte, most significant first.
  const auto bytes = hn::BitCast(d8, hn::Or(hn::ShiftLeft<4>(nibbles), hn::ShiftRight<8>(nibbles)));
  alignas(16) static constexpr uint8_t kOrder[16] = {6,  4,  2,  0, 128, 128, 128, 128,
                                                     14, 12, 10, 8, 128, 128, 128, 128};
  return hn::BitCast(d64, hn::TableLookupBytesOr0(bytes, hn::LoadDup128(d8, kOrder)));
}

/// Without `kUnsigned`, a value of 2^63 or more is declined.
template <int kWords, bool kUnsigned>
size_t hex_integers(const Cells& given, const NumberRules& given_rules, void* out,
                    uint32_t* declined) {
  const Cells cells = given;
  const NumberRules rules = given_rules;
  const auto step = [&](size_t first, int64_t* to) ROWCAST_INLINE {
    const V64 length = load_lengths(cells.before + first, cells.end + first);
    const WordPair words = load_word_pairs(cells.text - 16, cells.end + first);
    Bytes excess = hn::Zero(d8);
    V64 value = eight_hex_digits(words.second, 0, spread(length), excess);
    if constexpr (kWords > 1)
      value = hn::Or(value,
                     hn::ShiftLeft<32>(eight_hex_digits(words.first, 1, spread(length), excess)));
    const V64 faults = kUnsigned || kWords == 1
                           ? hn::BitCast(d64, excess)
                           : hn::Or(hn::BitCast(d64, excess), hn::ShiftRight<63>(value));
    return store_converted(
        {value,
         hn::AndNot(is_zero(length), hn::And(is_zero(faults), below(length, 8 * kWords + 1)))},
        length, rules, to);
  };
  return convert_all<hn::MaxLanes(d64)>(0, cells.count, cells.lookahead, static_cast<int64_t*>(out),
                                        declined, step) -
         declined;
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
