// Where a tokenizer's words start in ASCII text, from a bit mask for each class of character.
//
// No pattern looks behind, so each window of 64 bytes begins at the last start that the one before
// it proved, and nothing is carried over. Bit i is byte i: `<< 1` is "follows", `>> 1` "precedes".

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

struct WordClasses {
  uint64_t known = 0;  ///< The bytes before the first that the kernel cannot judge.
  uint64_t letters = 0;
  uint64_t uppers = 0;
  uint64_t digits = 0;
  uint64_t spaces = 0;  ///< All white space.
  uint64_t blanks = 0;  ///< Only ' '.
  uint64_t newlines = 0;
  uint64_t apostrophes = 0;

  [[nodiscard]] uint64_t solids() const { return known & ~spaces; }
  [[nodiscard]] uint64_t symbols() const { return solids() & ~letters & ~digits; }
};

HWY_INLINE uint64_t run_starts(uint64_t bits) { return bits & ~(bits << 1); }

template <WordRules::Pattern kPattern>
HWY_INLINE WordClasses classify_words(const char* text, size_t size) {
  WordClasses found;
  uint64_t undecided = ~low_bits(size);
  for (size_t at = 0; at < 64; at += kVectorBytes) {
    const Bytes bytes = hn::LoadU(d8, as_bytes(text + at));
    const auto bits = [&](ByteMask mask) ROWCAST_INLINE { return mask_bits(d8, mask) << at; };
    const auto within = [&](Bytes some, int first, int count) ROWCAST_INLINE {
      const auto shifted = hn::BitCast(di8, hn::Add(some, splat(0x80 - first)));
      return bits(
          hn::RebindMask(d8, hn::Lt(shifted, hn::Set(di8, static_cast<int8_t>(count - 0x80)))));
    };
    undecided |= bits(hn::TestBit(bytes, splat(0x80)));
    found.letters |= within(hn::Or(bytes, splat(0x20)), 'a', 26);
    found.digits |= within(bytes, '0', 10);
    found.spaces |= within(bytes, '\t', 5);
    found.blanks |= bits(hn::Eq(bytes, splat(' ')));
    if constexpr (kPattern != WordRules::Pattern::gpt2)
      found.newlines |= bits(hn::Or(hn::Eq(bytes, splat('\n')), hn::Eq(bytes, splat('\r'))));
    if constexpr (kPattern == WordRules::Pattern::tekken) {
      found.uppers |= within(bytes, 'A', 26);
    } else {
      found.apostrophes |= bits(hn::Eq(bytes, splat('\'')));
    }
  }
  // Tekken may join a slash after a line end to the symbols before that, so leave it undecided.
  if constexpr (kPattern == WordRules::Pattern::tekken)
    undecided |= match64(text, splat('/')) & found.newlines << 1;
  found.known = ~undecided & (undecided - 1);
  found.spaces |= found.blanks;
  return found;
}

HWY_INLINE uint64_t digit_starts(uint64_t digits, uint8_t most) {
  if (most == 1) return digits;
  uint64_t starts = run_starts(digits);
  const uint64_t follow_three = most == 3 ? digits & digits << 1 & digits << 2 : 0;
  for (uint64_t next = starts; (next = next << 3 & follow_three) != 0;) starts |= next;
  return starts;
}

HWY_INLINE uint64_t gpt2_starts(const WordClasses& is, const WordRules& rules) {
  const uint64_t joining = is.solids() & ~(rules.isolates_digits ? is.digits : 0);
  const uint64_t starts = run_starts(is.letters) | run_starts(is.symbols()) |
                          digit_starts(is.digits, rules.most_digits) | run_starts(is.spaces) |
                          (is.spaces & joining >> 1);
  return starts & ~(is.blanks << 1 & joining);
}

// This also serves Tekken, which starts a word where upper case follows lower as well.
HWY_INLINE uint64_t llama_starts(const WordClasses& is, const WordRules& rules) {
  const uint64_t symbols = run_starts(is.symbols()) & ~(is.blanks << 1);
  const uint64_t inline_spaces = is.spaces & ~is.newlines;
  const uint64_t letters = (run_starts(is.letters) & ~((symbols | inline_spaces) << 1)) |
                           (is.uppers & (is.letters & ~is.uppers) << 1);
  // The carry of a sum runs through the line ends that follow symbols, and belong to them.
  const uint64_t taken = is.newlines & ~(is.newlines + (is.symbols() << 1 & is.newlines));
  const uint64_t last_spaces = inline_spaces & is.solids() >> 1;
  uint64_t indents = last_spaces;
  for (uint64_t step = 1, run = inline_spaces; step < 64; run &= run >> step, step *= 2)
    indents |= indents >> step & run;
  return symbols | letters | digit_starts(is.digits, rules.most_digits) |
         run_starts(is.spaces & ~taken) | last_spaces | (indents & is.newlines << 1);
}

template <WordRules::Pattern kPattern>
size_t find_words_by(const char* text, uint32_t at, uint32_t end, const WordRules& rules,
                     uint32_t* found, size_t room) {
  uint32_t* next = found;
  while (next < found + room) {
    const WordClasses is = classify_words<kPattern>(text + at, end - at);
    uint64_t starts =
        kPattern == WordRules::Pattern::gpt2 ? gpt2_starts(is, rules) : llama_starts(is, rules);
    for (uint64_t left = is.apostrophes & starts & is.known; left != 0; left &= left - 1) {
      const uint64_t bit = left & (0 - left);
      if (const uint32_t size = contraction_size(text + at + lowest_bit(bit), text + end, kPattern))
        starts = (starts & ~(bit << 1)) | bit << size;
    }
    starts &= is.known & ~uint64_t{1};
    if (starts == 0) break;
    next = append_positions<64>(starts, at, next);
    at += 63 - std::countl_zero(starts);
  }
  return next - found;
}

inline size_t find_words(const char* text, uint32_t at, uint32_t end, const WordRules& rules,
                         uint32_t* found, size_t room) {
  using enum WordRules::Pattern;
  return (rules.pattern == gpt2    ? find_words_by<gpt2>
          : rules.pattern == llama ? find_words_by<llama>
                                   : find_words_by<tekken>)(text, at, end, rules, found, room);
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
