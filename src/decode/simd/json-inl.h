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

/// Marks the byte after each marked byte, carrying over from one block to the next.
class Followers {
 public:
  HWY_INLINE uint64_t of(uint64_t bits) { return bits << 1 | std::exchange(carried_, bits >> 63); }

 private:
  uint64_t carried_ = 0;
};

/// Marks the first byte after each run that begins at one of `starts`. It uses an addition, whose
/// carry travels through the run.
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

/// Accepts only text like `1, -2.5,3e+4]`, or with `kNested` like `[1, 2], [3]]`. The only white
/// space allowed is one space after a comma.
template <bool kNested>
uint32_t find_number_arrays(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                            uint32_t* list_ends, uint32_t& count) {
  Followers digit, comma, space, sign, zero, point, letter, opener, closer, gap, gap_space;
  RunEnds fraction, exponent;
  uint32_t* next_before = before;
  uint32_t* next_end = end;
  uint32_t* next_list = list_ends;
  bool has_points = false;
  bool has_others = false;  // Signs or exponents.
  for (uint32_t at = begin;; at += 64) {
    const char* const block = text + at;
    const uint64_t first = at == begin ? 1 : 0;
    const uint64_t brackets = match64(block, splat(']'));
    const uint64_t after_bracket = kNested ? closer.of(brackets) : 0;
    const uint64_t closers = kNested ? brackets & after_bracket : brackets;
    const uint64_t close = closers & (0 - closers);
    const uint64_t inside = close | (close - 1);
    const uint64_t digits = match_digits(block);
    const uint64_t commas = match64(block, splat(','));
    const uint64_t spaces = match64(block, splat(' '));
    const uint64_t after_digit = digit.of(digits);
    const uint64_t after_comma = comma.of(commas);
    uint64_t starts = (after_comma & ~spaces) | space.of(spaces) | first;
    uint64_t ends = commas | brackets;
    uint64_t others = ~(digits | commas | spaces | brackets);
    uint64_t faults = spaces & ~after_comma;
    if constexpr (kNested) {
      // A bracket opens where an item of the outer array starts, and nowhere else.
      const uint64_t opens = match64(block, splat('['));
      const uint64_t after_gap = gap.of(commas & after_bracket);
      const uint64_t outer_starts =
          (after_gap & ~spaces) | gap_space.of(after_gap & spaces) | first;
      faults |= (opens ^ outer_starts) | (after_bracket & ~ends);
      starts = (starts & ~outer_starts) | opener.of(opens);
      ends &= ~after_bracket;
      others &= ~opens;
    }
    starts &= inside;
    ends &= inside;
    faults |= ends & ~after_digit;
    uint64_t first_digits = starts;
    has_points |= (others & inside) != 0;
    if (has_points) {
      const uint64_t points = match64(block, splat('.'));
      faults |= (points & ~after_digit) | (fraction.of(digits, point.of(points)) & points);
      has_others |= (others & ~points & inside) != 0;
      if (has_others) {
        const uint64_t minuses = match64(block, splat('-'));
        const uint64_t pluses = match64(block, splat('+'));
        const uint64_t letters = match64(block, splat('e')) | match64(block, splat('E'));
        const uint64_t after_letter = letter.of(letters);
        first_digits |= sign.of(minuses & starts);
        faults |= others & ~(minuses | pluses | points | letters);
        faults |= (letters & ~after_digit) | (minuses & ~(starts | after_letter)) |
                  (pluses & ~after_letter);
        faults |= exponent.of(digits | minuses | pluses, after_letter) & (points | letters);
      }
    }
    faults |= zero.of(match64(block, splat('0')) & first_digits) & digits;
    if ((faults & inside) != 0) return 0;
    if constexpr (kNested) {
      // Always do four, since a loop that runs until the bits end would be mispredicted.
      uint64_t left = brackets & ends;
      const int lists = std::popcount(left);
      const auto known = static_cast<uint32_t>(next_end - end);
      for (int i = 0; i < 4 || i < lists; ++i, left &= left - 1)
        next_list[i] = known + std::popcount(ends & (left ^ (left - 1)));
      next_list += lists;
    }
    if (before != nullptr) {
      next_before = append_positions(starts, at - 1, next_before);
      next_end = append_positions(ends, at, next_end);
    }
    if (close == 0) continue;
    count = static_cast<uint32_t>(kNested ? next_list - list_ends : next_end - end);
    return at + std::countr_zero(close) + 1;
  }
}

inline uint32_t find_numbers(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                             uint32_t& count) {
  return find_number_arrays<false>(text, begin, before, end, nullptr, count);
}

/// Copies 64 bytes, and returns a bit for each quote, backslash and control character.
HWY_INLINE uint64_t copy_and_find_stops(const char* from, char* to) {
  uint64_t stops = 0;
  for (size_t at = 0; at < 64; at += kVectorBytes) {
    const Bytes bytes = hn::LoadU(d8, as_bytes(from + at));
    hn::StoreU(bytes, d8, reinterpret_cast<uint8_t*>(to + at));
    const ByteMask is_control = hn::Eq(hn::Min(bytes, splat(' ' - 1)), bytes);
    const ByteMask is_mark = hn::Or(hn::Eq(bytes, splat('"')), hn::Eq(bytes, splat('\\')));
    stops |= mask_bits(d8, hn::Or(is_control, is_mark)) << at;
  }
  return stops;
}

/// Continues a string from a backslash, while its escapes are those common in prose: \n, \", \t and
/// \r. It does not branch on each escape, which would be mispredicted.
HWY_INLINE StringCopy copy_prose(const char* from, char* to) {
  // The tables are indexed by bits 1 to 4 of the letter, which tell those four apart.
  alignas(16) static constexpr uint8_t kLetters[16] = {2, '"', 0, 0, 0, 0, 0, 'n', 0, 'r', 't'};
  alignas(16) static constexpr uint8_t kMeanings[16] = {0, '"', 0, 0, 0, 0, 0, '\n', 0, '\r', '\t'};
  const hn::FixedTag<uint8_t, 8> d;
  // Each byte is judged with the next, so a backslash becomes what it means and its letter is
  // dropped.
  for (uint64_t carried = 0;; from += 64) {
    alignas(64) uint8_t meant[64];
    uint64_t escapes = 0;
    uint64_t stops = 0;
    for (size_t at = 0; at < 64; at += kVectorBytes) {
      const Bytes bytes = hn::LoadU(d8, as_bytes(from + at));
      const Bytes next = hn::LoadU(d8, as_bytes(from + at + 1));
      const Bytes index = hn::And(hn::ShiftRight<1>(next), splat(15));
      const ByteMask is_slash = hn::Eq(bytes, splat('\\'));
      const ByteMask is_escape = hn::And(
          is_slash, hn::Eq(hn::TableLookupBytes(hn::LoadDup128(d8, kLetters), index), next));
      hn::Store(hn::IfThenElse(is_escape,
                               hn::TableLookupBytes(hn::LoadDup128(d8, kMeanings), index), bytes),
                d8, meant + at);
      const ByteMask is_control = hn::Eq(hn::Min(bytes, splat(' ' - 1)), bytes);
      escapes |= mask_bits(d8, is_escape) << at;
      stops |= mask_bits(d8, hn::Or(hn::Or(is_control, is_slash), hn::Eq(bytes, splat('"')))) << at;
    }
    const uint64_t letters = escapes << 1 | std::exchange(carried, escapes >> 63);
    stops &= ~(escapes | letters);
    uint64_t keep = ~letters & ((stops & (0 - stops)) - 1);
#pragma GCC unroll 8
    for (size_t at = 0; at < 64; at += 8, keep >>= 8) {
      const auto byte = static_cast<uint8_t>(keep);
      hn::StoreU(
          hn::TableLookupBytes(hn::LoadU(d, meant + at), hn::LoadU(d, kSetBitPlaces[byte].data())),
          d, reinterpret_cast<uint8_t*>(to));
      to += std::popcount(byte);
    }
    if (stops != 0) return {from + std::countr_zero(stops), to};
  }
}

inline StringCopy copy_string(const char* from, char* to) {
  while (true) {
    const uint64_t stops = copy_and_find_stops(from, to);
    if (stops == 0) {
      from += 64;
      to += 64;
      continue;
    }
    from += std::countr_zero(stops);
    to += std::countr_zero(stops);
    if (*from == '\\' && (from[1] == 'n' || from[1] == '"')) {
      const StringCopy copied = copy_prose(from, to);
      std::tie(from, to) = std::tie(copied.from, copied.to);
    }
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
