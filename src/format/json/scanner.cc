#include "format/json/scanner.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace rowcast {
namespace {

constexpr uint32_t kNoUnit = UINT32_MAX;

// The code unit of a \u escape.
uint32_t code_unit(const char* at) {
  static constexpr auto kDigits = [] {
    std::array<int8_t, 256> values{};
    values.fill(-1);
    for (int8_t i = 0; i < 16; ++i)
      values.at("0123456789abcdef"[i]) = values.at("0123456789ABCDEF"[i]) = i;
    return values;
  }();
  if (at[0] != '\\' || at[1] != 'u') return kNoUnit;
  const auto digit = [&](int i) {
    return static_cast<uint32_t>(kDigits[static_cast<uint8_t>(at[i])]);
  };
  const uint32_t unit = digit(2) << 12 | digit(3) << 8 | digit(4) << 4 | digit(5);
  return unit <= 0xFFFF ? unit : kNoUnit;
}

StringCopy copy_plainly(const char* from, char* to) {
  while (*from != '"' && static_cast<uint8_t>(*from) >= ' ') {
    const char meaning = *from == '\\' ? kJsonEscapes[static_cast<uint8_t>(from[1])] : *from;
    if (meaning == 0) break;
    *to++ = meaning;
    from += *from == '\\' ? 2 : 1;
  }
  return {from, to};
}

char* write_utf8(uint32_t code, char* to) {
  const int rest = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(rest == 0 ? code : 0xFF80 >> rest | code >> 6 * rest);
  for (int i = rest; i-- != 0;) *to++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return to;
}

}  // namespace

const char* JsonScanner::skip(const char* at) {
  JsonScalar ignored{};
  const auto skip_any = [&](const char* value) __attribute__((always_inline)) {
    return nesting_at(value) == kScalar ? scalar<false>(value, ignored) : skip(value);
  };
  if (*at == '{')
    return object(at, [&](std::string_view, const char* value)
                          __attribute__((always_inline)) { return skip_any(value); });
  if (*at != '[') return scalar<false>(at, ignored);
  uint32_t count = 0;
  const char* const after = numbers(at, nullptr, nullptr, count);
  return after != nullptr ? after : array(at, skip_any);
}

const char* JsonScanner::word(const char* at, JsonScalar& value) {
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (*at != word[0] || std::string_view(at, word.size()) != word) continue;
    value = *at == 'n' ? JsonScalar{at + 1, at + 1, JsonScalar::Kind::null}
                       : JsonScalar{at, at + word.size(),
                                    *at == 'N' ? JsonScalar::Kind::nan : JsonScalar::Kind::bare};
    return at + word.size();
  }
  return fail(at, is_digit(*at) || *at == '-' ? "a number as JSON writes it" : "a value");
}

// The spill cannot overflow, since no escape is shorter than what it stands for.
const char* JsonScanner::long_string(const char* quote, JsonScalar& value, Use use) {
  const char* at = quote + 1;
  char* to = spill_;
  while (true) {
    const StringCopy copied = (kernels_ != nullptr ? kernels_->copy_string : copy_plainly)(at, to);
    std::tie(at, to) = std::pair(copied.from, copied.to);
    if (*at == '"') break;
    if (*at != '\\') return fail(at, "a closing quote, and no raw control character before it");
    uint32_t code = code_unit(at);
    if (code == kNoUnit) return fail(at, "one of JSON's escapes");
    for (; code != kNoUnit; code = code_unit(at)) {
      at += 6;
      if (const uint32_t low = code >> 10 == 0xD800 >> 10 ? code_unit(at) : 0;
          low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
        at += 6;
      } else if (code >> 11 == 0xD800 >> 11) {
        if (use == Use::value && !replaces_surrogates_)
          return fail(quote, "both halves of each surrogate pair", "not UTF-8",
                      "set replace_surrogates=True to keep the row, with U+FFFD for the lone half");
        code = 0xFFFD;
      }
      to = write_utf8(code, to);
    }
  }
  value = {quote + 1, at, JsonScalar::Kind::string};
  if (use != Use::none && to - spill_ != at - value.begin)
    std::tie(value.begin, value.end) = std::pair(std::exchange(spill_, to), to);
  return at + 1;
}

const char* JsonScanner::fail(const char* at, std::string_view expected, std::string_view cause,
                              std::string_view advice) {
  const auto is_there = [&](std::string_view word) {
    return std::string_view(at, word.size()) == word;
  };
  if (advice.empty() && std::ranges::any_of(std::array{"'", "True", "False", "None"}, is_there))
    advice = "if Python printed it, write it with json.dumps";
  fault_ = {static_cast<uint32_t>(at - text_), cause, std::string(expected), std::nullopt, advice};
  return nullptr;
}

void JsonScanner::blame(std::string_view key) {
  fault_.key = clip(fault_.key ? concat(clip(key, 200), '.', *fault_.key) : key, 200);
}

}  // namespace rowcast
