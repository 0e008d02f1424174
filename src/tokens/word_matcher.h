// The plain path of splitting text into words: one word at a time, for any characters.
#pragma once

#include "tokens/characters.h"
#include "tokens/word_rules.h"

namespace rowcast {

class WordMatcher {
 public:
  WordMatcher(const WordRules& rules, const char* end) : rules_(rules), end_(end) {}

  /// The end of the word that starts at `at`, which is before the end of the text.
  const char* word_end(const char* at);
  /// Whether it has met a character of unknown class, in which case its words may be wrong.
  [[nodiscard]] bool met_unknown() const { return (met_ & kIsUnknown) != 0; }

 private:
  /// Returns a character of size 0 at the end of the text.
  Character peek(const char* at) {
    const Character found = at != end_ ? characters_.at(at) : Character{};
    met_ |= found.classes;
    return found;
  }
  /// Skips up to `most` characters that are in one of the classes. 0 means no limit.
  const char* skip(const char* at, uint8_t classes, size_t most = 0);
  /// Skips characters that are not letters, numbers or white space.
  const char* skip_symbols(const char* at);
  const char* gpt2_word_end(const char* at);
  /// The end of the word of letters at `at`, or null if there is none.
  const char* letters_end(const char* at);
  const char* spaces_end(const char* at);

  Characters characters_;
  WordRules rules_;
  const char* end_;
  uint8_t met_ = 0;
};

}  // namespace rowcast
