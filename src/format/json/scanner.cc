#include "format/json/scanner.h"

#include <array>
#include <charconv>

#include "base/text.h"

namespace rowcast {
namespace {

// What each letter after a backslash stands for, or 0.
constexpr std::array<char, 256> kEscapes = [] {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  std::array<char, 256> meanings{};
  for (size_t i = 0; i < kLetters.size(); ++i) meanings.at(kLetters[i]) = "\"\\/\b\f\n\r\t"[i];
  return meanings;
}();

// The code unit of a \u escape.
std::optional<uint32_t> code_unit(const char* at) {
  uint32_t unit = 0;
  const bool is_one =
      at[0] == '\\' && at[1] == 'u' && std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6;
  return is_one ? std::optional(unit) : std::nullopt;
}

char* write_utf8(uint32_t code, char* to) {
  const int rest = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(rest == 0 ? code : 0xFF80 >> rest | code >> 6 * rest);
  for (int i = rest; i-- != 0;) *to++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return to;
}

}  // namespace

char* JsonScanner::skip(char* at) {
  JsonScalar ignored{};
  const auto skip_any = [&](char* value) __attribute__((always_inline)) {
    return nesting_at(value) == kScalar ? scalar<false>(value, ignored) : skip(value);
  };
  if (*at == '{')
    return object(at, [&](std::string_view, char* value)
                          __attribute__((always_inline)) { return skip_any(value); });
  if (*at != '[') return scalar<false>(at, ignored);
  uint32_t count = 0;
  char* const after = depth_ < kDeepestNesting ? numbers(at, nullptr, nullptr, count) : nullptr;
  return after != nullptr ? after : array(at, skip_any);
}

char* JsonScanner::word(char* at, JsonScalar& value) {
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (*at != word[0] || std::string_view(at, word.size()) != word) continue;
    value = *at == 'n' ? JsonScalar{at + 1, at + 1, JsonScalar::Kind::null}
                       : JsonScalar{at, at + word.size(), JsonScalar::Kind::bare};
    return at + word.size();
  }
  return fail(at, is_digit(*at) || *at == '-' ? "a number as JSON writes it" : "a value");
}

char* JsonScanner::skip_escape(char* at) {
  if (*at != '\\') return fail(at, "a closing quote, and no raw control character before it");
  if (kEscapes[static_cast<uint8_t>(at[1])] != 0) return at + 2;
  return code_unit(at) ? at + 6 : fail(at, "one of JSON's escapes");
}

// No escape is shorter than what it stands for.
JsonScanner::Unescaped JsonScanner::unescape(char* begin, const char* end) {
  Unescaped text{begin, true};
  for (const char* at = begin; at != end;) {
    const auto* escape = static_cast<const char*>(std::memchr(at, '\\', end - at));
    const size_t plain = (escape != nullptr ? escape : end) - at;
    std::memmove(text.end, at, plain);
    text.end += plain;
    at += plain;
    if (at == end) break;
    if (at[1] != 'u') {
      *text.end++ = kEscapes[static_cast<uint8_t>(at[1])];
      at += 2;
      continue;
    }
    uint32_t code = code_unit(at).value_or(0);
    at += 6;
    if (const uint32_t low = code >> 10 == 0xD800 >> 10 ? code_unit(at).value_or(0) : 0;
        low >> 10 == 0xDC00 >> 10) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      at += 6;
    }
    text.is_unicode &= code >> 11 != 0xD800 >> 11;
    text.end = write_utf8(code, text.end);
  }
  return text;
}

char* JsonScanner::fail(const char* at, std::string_view expected, std::string_view cause) {
  fault_ = {static_cast<uint32_t>(at - text_), cause, std::string(expected)};
  return nullptr;
}

void JsonScanner::blame(std::string_view key) {
  fault_.key = clip(fault_.key ? concat(clip(key, 200), '.', *fault_.key) : key, 200);
}

}  // namespace rowcast
