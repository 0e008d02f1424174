// The patterns by which byte-level tokenizers split text into words. Merges never cross words.
#pragma once

#include <cstdint>

namespace rowcast {

struct WordRules {
  enum class Pattern : uint8_t { gpt2, llama, tekken };

  Pattern pattern = Pattern::gpt2;
  uint8_t most_digits = 0;  ///< The most digits in a word: 1, 3, or 0 for no limit.
  /// GPT-2's only: the text is first cut around its digits, so no space joins them.
  bool isolates_digits = false;
};

/// The size of the contraction, such as 's or 'll, that starts at an apostrophe. 0 if it is none.
inline uint32_t contraction_size(const char* at, const char* end, WordRules::Pattern pattern) {
  if (pattern == WordRules::Pattern::tekken) return 0;
  const bool has_case = pattern == WordRules::Pattern::gpt2;
  const auto letter = [&](int i) { return end - at > i ? at[i] | (has_case ? 0 : 0x20) : 0; };
  const int first = letter(1);
  if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
  const int second = letter(2);
  if (first == 'l' ? second == 'l' : (first == 'r' || first == 'v') && second == 'e') return 3;
  // U+017F, the long s, matches "s" when case is ignored.
  return !has_case && end - at > 2 && at[1] == '\xC5' && at[2] == '\xBF' ? 3 : 0;
}

}  // namespace rowcast
