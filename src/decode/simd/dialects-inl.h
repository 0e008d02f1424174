// Finding cells among escapes, delimiters of several bytes, and runs of spaces.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Finds a delimiter from the left, so that ":::" is one "::" and a colon.
class SeparatorTracker {
 public:
  struct Masks {
    uint64_t starts;
    uint64_t covered;  ///< Every byte of each delimiter.
  };

  HWY_INLINE Masks step(const char* text, std::string_view separator, uint64_t allowed) {
    uint64_t starts = allowed & ~carried_;
    for (size_t i = 0; i < separator.size(); ++i) starts &= match64(text + i, splat(separator[i]));
    if (separator.size() == 2) {
      starts = every_other(starts);
    } else if (separator.size() > 2) {
      for (uint64_t left = std::exchange(starts, 0); left != 0;) {
        const uint64_t first = left & (0 - left);
        starts |= first;
        left &= ~((first << separator.size()) - first);
      }
    }
    const __uint128_t covered = (__uint128_t{starts} << separator.size()) - starts;
    return {starts, static_cast<uint64_t>(covered) |
                        std::exchange(carried_, static_cast<uint64_t>(covered >> 64))};
  }

 private:
  uint64_t carried_ = 0;
};

inline CellScan find_cells(const char* text, uint32_t begin, uint32_t end, const Syntax& syntax,
                           uint32_t* before, uint32_t* ends, uint64_t* marks) {
  const std::string_view separator =
      syntax.separator.empty() ? std::string_view(&syntax.delimiter, 1) : syntax.separator;
  const Bytes quote = splat(syntax.quote);
  const Bytes escape = splat(syntax.escape.value_or(0));
  const bool spaced = syntax.spaced;
  const bool escaping = syntax.escape.has_value();
  const uint64_t quoting = syntax.quoting ? ~uint64_t{0} : 0;
  QuoteTracker quotes;
  EscapeTracker escapes;
  SeparatorTracker separators;
  uint64_t any_quotes = 0;
  uint64_t any_marks = 0;
  uint64_t any_nulls = 0;
  uint64_t irregular = 0;
  uint64_t after_space = 1;
  uint32_t* next_before = before;
  uint32_t* next_end = ends;
  for (uint32_t at = begin; at < end; at += 64) {
    const uint64_t valid = low_bits(end - at);
    uint64_t plain = valid;
    if (escaping) {
      const uint64_t escaped = escapes.step(match64(text + at, escape) & valid);
      any_nulls |= escaped & match64(text + at, splat('N'));
      plain &= ~escaped;
    }
    SeparatorTracker::Masks found{};
    if (spaced) {
      found.covered = (match64(text + at, splat(' ')) | match64(text + at, splat('\t'))) & plain;
    } else {
      found = separators.step(text + at, separator, plain);
    }
    const uint64_t own_quotes = match64(text + at, quote) & plain & quoting;
    const QuoteTracker::Masks block = quotes.step(own_quotes, found.covered);
    any_quotes |= own_quotes;
    any_marks |= * marks++ = block.doubled | escapes.escapes;
    irregular |= block.irregular;
    if (spaced) {
      const uint64_t spaces = found.covered & ~block.inside;
      const uint64_t follows_space = spaces << 1 | std::exchange(after_space, spaces >> 63);
      next_before = append_positions(follows_space & ~spaces & valid, at - 1, next_before);
      found.starts = spaces & ~follows_space;
    }
    next_end = append_positions(found.starts & ~block.inside, at, next_end);
  }
  const size_t count = next_end - ends;
  if (!spaced) {
    const auto rest = static_cast<uint32_t>(separator.size() - 1);
    before[0] = begin - 1;
    for (size_t i = 0; i < count; ++i) before[i + 1] = ends[i] + rest;
  }
  const bool is_open = quotes.inside() || (spaced && next_before != before + count);
  return {{count, any_quotes != 0, any_marks != 0, irregular != 0 || is_open}, any_nulls != 0};
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
