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
  /// Whether it has met a character whose class is not known, so that its words prove nothing.
  [[nodiscard]] bool met_unknown() const { return (met_ & kIsUnknown) != 0; }

 private:
  /// Of size 0 at the end of the text.
  Character peek(const char* at) {
    const Character found = at != end_ ? characters_.at(at) : Character{};
    met_ |= found.classes;
    return found;
  }
  /// Passes up to `most` characters that are in one of the classes, or any number if that is 0.
  const char* skip(const char* at, uint8_t classes, size_t most = 0);
  /// Passes those that are not letters, numbers or white space.
  const char* skip_symbols(const char* at);
  const char* gpt2_word_end(const char* at);
  /// Null unless letters start there.
  const char* letters_end(const char* at);
  const char* spaces_end(const char* at);

  Characters characters_;
  WordRules rules_;
  const char* end_;
  uint8_t met_ = 0;
};

}  // namespace rowcast
