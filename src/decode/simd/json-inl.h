// JSON's strings, brackets and arrays of numbers, 64 bytes at a time.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

HWY_INLINE uint64_t match_digits(const char* text) {
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += kVectorBytes) {
    const Bytes values = hn::Xor(hn::LoadU(d8, as_bytes(text + at)), splat('0'));
    bits |= mask_bits(d8, hn::Eq(hn::Min(values, splat(9)), values)) << at;
  }
  return bits;
}

/// The bytes that directly follow those of a mask, from one block to the next.
class Followers {
 public:
  HWY_INLINE uint64_t of(uint64_t bits) { return bits << 1 | std::exchange(carried_, bits >> 63); }

 private:
  uint64_t carried_ = 0;
};

/// The first byte after each run that starts at one of `starts`: adding carries through a run.
class RunEnds {
 public:
  HWY_INLINE uint64_t of(uint64_t runs, uint64_t starts) {
    uint64_t sum = 0;
    carried_ = __builtin_add_overflow(runs, starts | carried_, &sum) ? 1 : 0;
    return sum & ~runs;
  }

 private:
  uint64_t carried_ = 0;
};

/// Anything but `1, -2.5,3e+4]`, with at most one space and that after a comma, is declined.
inline uint32_t find_numbers(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                             uint32_t& count) {
  Followers digit, comma, space, sign, zero, point, letter;
  RunEnds fraction, exponent;
  uint32_t* next_before = before;
  uint32_t* next_end = end;
  bool is_plain = true;  // Only integers with no sign so far.
  for (uint32_t at = begin;; at += 64) {
    const char* const block = text + at;
    const uint64_t brackets = match64(block, splat(']'));
    const uint64_t close = brackets & (0 - brackets);
    const uint64_t inside = close | (close - 1);
    const uint64_t digits = match_digits(block);
    const uint64_t commas = match64(block, splat(','));
    const uint64_t spaces = match64(block, splat(' '));
    const uint64_t after_digit = digit.of(digits);
    const uint64_t after_comma = comma.of(commas);
    const uint64_t starts =
        ((after_comma & ~spaces) | space.of(spaces) | (at == begin ? 1 : 0)) & inside;
    const uint64_t others = ~(digits | commas | spaces | close);
    uint64_t first_digits = starts;
    uint64_t faults = ((commas | close) & ~after_digit) | (spaces & ~after_comma);
    is_plain &= (others & inside) == 0;
    if (!is_plain) {
      const uint64_t minuses = match64(block, splat('-'));
      const uint64_t pluses = match64(block, splat('+'));
      const uint64_t points = match64(block, splat('.'));
      const uint64_t letters = match64(block, splat('e')) | match64(block, splat('E'));
      const uint64_t after_letter = letter.of(letters);
      first_digits |= sign.of(minuses & starts);
      faults |= others & ~(minuses | pluses | points | letters);
      faults |= ((points | letters) & ~after_digit) | (minuses & ~(starts | after_letter)) |
                (pluses & ~after_letter);
      faults |= fraction.of(digits, point.of(points)) & points;
      faults |= exponent.of(digits | minuses | pluses, after_letter) & (points | letters);
    }
    faults |= zero.of(match64(block, splat('0')) & first_digits) & digits;
    if ((faults & inside) != 0) return 0;
    if (before != nullptr) {
      next_before = append_positions(starts, at - 1, next_before);
      next_end = append_positions((commas | close) & inside, at, next_end);
    }
    if (close == 0) continue;
    count = static_cast<uint32_t>(next_end - end);
    return at + std::countr_zero(close) + 1;
  }
}

inline StringCopy copy_string(const char* from, char* to) {
  while (true) {
    uint64_t stops = 0;
    for (size_t at = 0; at < 64; at += kVectorBytes) {
      const Bytes bytes = hn::LoadU(d8, as_bytes(from + at));
      hn::StoreU(bytes, d8, reinterpret_cast<uint8_t*>(to + at));
      const ByteMask is_control = hn::Eq(hn::Min(bytes, splat(' ' - 1)), bytes);
      const ByteMask is_mark = hn::Or(hn::Eq(bytes, splat('"')), hn::Eq(bytes, splat('\\')));
      stops |= mask_bits(d8, hn::Or(is_control, is_mark)) << at;
    }
    if (stops == 0) {
      from += 64;
      to += 64;
      continue;
    }
    from += std::countr_zero(stops);
    to += std::countr_zero(stops);
    const char meaning = kJsonEscapes[static_cast<uint8_t>(from[1])];
    if (*from != '\\' || meaning == 0) return {from, to};
    *to++ = meaning;
    from += 2;
  }
}

inline size_t find_value_ends(const char* text, uint32_t size, ValueEnd* found, size_t room) {
  EscapeTracker escapes;
  uint64_t in_string = 0;  // All ones, if the last block ended in one.
  int64_t depth = 0;
  uint32_t lines = 0;
  size_t count = 0;
  for (uint32_t at = 0; at < size && count < room; at += 64) {
    uint64_t opens = 0;
    uint64_t closes = 0;
    for (size_t part = 0; part < 64; part += kVectorBytes) {
      // A square bracket and a curly one differ in this bit alone.
      const Bytes folded = hn::Or(hn::LoadU(d8, as_bytes(text + at + part)), splat(0x20));
      opens |= mask_bits(d8, hn::Eq(folded, splat('{'))) << part;
      closes |= mask_bits(d8, hn::Eq(folded, splat('}'))) << part;
    }
    const uint64_t escaped = escapes.step(match64(text + at, splat('\\')));
    const uint64_t inside = prefix_parity(match64(text + at, splat('"')) & ~escaped) ^ in_string;
    in_string = 0 - (inside >> 63);
    const uint64_t feeds = match64(text + at, splat('\n'));
    const uint64_t counted = ~inside & ~escaped & low_bits(size - at);
    opens &= counted;
    closes &= counted;
    // Each end is written, and kept only if it is an outermost one: a branch would be mispredicted.
    for (uint64_t left = closes; left != 0; left &= left - 1) {
      const uint64_t through = left ^ (left - 1);
      const int64_t own = depth + std::popcount(opens & through) - std::popcount(closes & through);
      if (HWY_UNLIKELY(own < 0)) return count;
      found[count] = {at + std::popcount(through), lines + std::popcount(feeds & through)};
      count += own == 0 ? 1 : 0;
    }
    depth += std::popcount(opens) - std::popcount(closes);
    lines += std::popcount(feeds);
  }
  return count;
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
