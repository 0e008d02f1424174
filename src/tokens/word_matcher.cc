#include "tokens/word_matcher.h"

namespace rowcast {
namespace {

using Pattern = WordRules::Pattern;

bool is_symbol(Character character) {
  return character.size != 0 && (character.classes & (kIsLetter | kIsNumber | kIsSpace)) == 0;
}

}  // namespace

const char* WordMatcher::skip(const char* at, uint8_t classes, size_t most) {
  for (Character next = peek(at); (next.classes & classes) != 0; next = peek(at)) {
    at += next.size;
    if (--most == 0) break;
  }
  return at;
}

const char* WordMatcher::skip_symbols(const char* at) {
  for (Character next = peek(at); is_symbol(next); next = peek(at)) at += next.size;
  return at;
}

// A run of white space leaves its last character to the word after it.
const char* WordMatcher::spaces_end(const char* at) {
  const char* const start = at;
  const char* last = at;
  const char* after_newline = nullptr;
  Character next = peek(at);
  for (; (next.classes & kIsSpace) != 0; next = peek(at)) {
    last = at;
    at += next.size;
    if ((next.classes & kIsNewline) != 0) after_newline = at;
  }
  if (after_newline != nullptr && rules_.pattern != Pattern::gpt2) return after_newline;
  const bool ends_text = at == end_ || (rules_.isolates_digits && (next.classes & kIsNumber) != 0);
  return ends_text || last == start ? at : last;
}

const char* WordMatcher::gpt2_word_end(const char* at) {
  const char* const body = *at == ' ' ? at + 1 : at;
  const Character first = peek(body);
  if ((first.classes & kIsLetter) != 0) return skip(body, kIsLetter);
  if ((first.classes & kIsNumber) != 0 && (body == at || !rules_.isolates_digits))
    return skip(body, kIsNumber, rules_.most_digits);
  return is_symbol(first) ? skip_symbols(body) : spaces_end(at);
}

const char* WordMatcher::letters_end(const char* at) {
  const Character first = peek(at);
  const bool has_lead = (first.classes & (kIsLetter | kIsNumber | kIsNewline)) == 0;
  const char* const body = has_lead ? at + first.size : at;
  if (rules_.pattern == Pattern::llama) {
    const char* const end = skip(body, kIsLetter);
    return end != body ? end : nullptr;
  }
  // Upper case and then lower. A letter with no case, or a mark, serves as either.
  const char* upper_end = body;
  const char* after_caseless = nullptr;
  Character next = peek(body);
  for (; (next.classes & kMayBeUpper) != 0; next = peek(upper_end)) {
    upper_end += next.size;
    if ((next.classes & kMayBeLower) != 0) after_caseless = upper_end;
  }
  if ((next.classes & kMayBeLower) != 0) return skip(upper_end, kMayBeLower);
  if (after_caseless != nullptr) return after_caseless;
  if (has_lead && (first.classes & kMayBeLower) != 0) return body;
  return upper_end != body ? upper_end : nullptr;
}

const char* WordMatcher::word_end(const char* at) {
  if (const uint32_t size = *at == '\'' ? contraction_size(at, end_, rules_.pattern) : 0)
    return at + size;
  if (rules_.pattern == Pattern::gpt2) return gpt2_word_end(at);
  if (const char* const end = letters_end(at)) return end;
  if ((peek(at).classes & kIsNumber) != 0) return skip(at, kIsNumber, rules_.most_digits);
  const char* const body = *at == ' ' ? at + 1 : at;
  if (!is_symbol(peek(body))) return spaces_end(at);
  const char* end = skip_symbols(body);
  while (end != end_ &&
         (*end == '\r' || *end == '\n' || (*end == '/' && rules_.pattern == Pattern::tekken)))
    ++end;
  return end;
}

}  // namespace rowcast
