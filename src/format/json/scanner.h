// JSON's grammar, with Python's NaN and Infinity. The text must end with a NUL, and be padded.
// Each step takes the place where its value starts, and gives the place after it, or null.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "format/json/keys.h"

namespace rowcast {

struct JsonScalar {
  enum class Kind : uint8_t { null, bare, string };

  /// Without quotes. A null is empty.
  [[nodiscard]] std::string_view text() const { return {begin, end}; }

  char* begin;
  char* end;
  Kind kind;
};

class JsonScanner {
 public:
  JsonScanner(char* text, const Kernels* kernels, FormatFault& fault)
      : text_(text), kernels_(kernels), fault_(fault) {}

  /// A whole line, which must be one object: `read(at)` takes that.
  template <class Read>
  bool line(char* begin, char* end, Read read) {
    *end = '\0';
    char* at = skip_space(begin);
    at = *at == '{' ? read(at)
                    : fail(at, "an object on each line (comment= or skip_rows= passes over others)",
                           "not an object");
    if (at == nullptr) return false;
    at = skip_space(at);
    return at == end || fail(at, "the end of the line after its object") != nullptr;
  }

  /// `take(key, at)` takes each value.
  template <class Take>
  [[gnu::always_inline]] char* object(char* at, Take take) {
    return sequence(at, '}', [&](char* member) __attribute__((always_inline)) -> char* {
      if (*member != '"') return fail(member, "a key in double quotes");
      bool has_escapes = false;
      char* const close = closing_quote(member + 1, has_escapes);
      if (close == nullptr) return nullptr;
      const std::string_view key(member + 1, has_escapes ? unescape(member + 1, close).end : close);
      char* const colon = close[1] == ':' ? close + 1 : skip_space(close + 1);
      char* const after =
          *colon == ':' ? take(key, skip_space(colon + 1)) : fail(colon, "a colon after the key");
      if (after == nullptr) blame(key);
      return after;
    });
  }

  template <class Take>
  [[gnu::always_inline]] char* array(char* at, Take take) {
    return sequence(at, ']', take);
  }

  /// Anything but an array or an object. A string that is wanted loses its escapes, in place.
  template <bool kWanted>
  [[gnu::always_inline]] char* scalar(char* at, JsonScalar& value) {
    if (*at != '"') {
      value = {at, number(at), JsonScalar::Kind::bare};
      return value.end != nullptr ? value.end : word(at, value);
    }
    bool has_escapes = false;
    char* const close = closing_quote(at + 1, has_escapes);
    if (close == nullptr) return nullptr;
    value = {at + 1, close, JsonScalar::Kind::string};
    if (kWanted && has_escapes) {
      const Unescaped text = unescape(at + 1, close);
      if (!text.is_unicode) return fail(at, "both halves of each surrogate pair", "not UTF-8");
      value.end = text.end;
    }
    return close + 1;
  }

  /// Checks any value, and takes nothing from it.
  char* skip(char* at);

  [[gnu::cold]] char* fail(const char* at, std::string_view expected,
                           std::string_view cause = "not valid JSON");

  static Nesting nesting_at(const char* at) {
    return *at == '[' ? kArray : *at == '{' ? kObject : kScalar;
  }

  /// If it is an array of plain numbers, which a kernel reads. Otherwise null, with no fault.
  char* numbers(char* at, uint32_t* before, uint32_t* end, uint32_t& count) const {
    if (kernels_ == nullptr || (at[1] != '-' && static_cast<uint8_t>(at[1] - '0') > 9))
      return nullptr;
    const uint32_t after =
        kernels_->find_numbers(text_, static_cast<uint32_t>(at + 1 - text_), before, end, count);
    return after != 0 ? text_ + after : nullptr;
  }

 private:
  static constexpr uint64_t kEach = 0x0101010101010101;

  struct Unescaped {
    char* end;
    bool is_unicode;
  };

  static uint64_t eight_bytes(const char* at) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, at, sizeof bytes);
    return bytes;
  }

  static char* skip_space(char* at) {
    while (static_cast<uint8_t>(*at) <= ' ' &&
           (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r'))
      ++at;
    return at;
  }

  // In these two, a carry or a borrow starts only at a byte that is looked for, so the first is
  // right.
  static uint64_t non_digits(const char* at) {
    const uint64_t bytes = eight_bytes(at);
    return (((bytes ^ kEach * '0') + kEach * (0x80 - 10)) | bytes) & kEach * 0x80;
  }

  static char* skip_digits(char* at) {
    while (non_digits(at) == 0) at += 8;
    return at + __builtin_ctzll(non_digits(at)) / 8;
  }

  char* closing_quote(char* at, bool& has_escapes) {
    while (true) {
      const uint64_t bytes = eight_bytes(at);
      const uint64_t stops = (((bytes ^ kEach * '"') - kEach) | ((bytes ^ kEach * '\\') - kEach) |
                              (bytes - kEach * ' ')) &
                             ~bytes & kEach * 0x80;
      if (stops == 0) {
        at += 8;
        continue;
      }
      at += __builtin_ctzll(stops) / 8;
      if (*at == '"') return at;
      has_escapes = true;
      at = skip_escape(at);
      if (at == nullptr) return nullptr;
    }
  }

  /// Null, with no fault, if there is none.
  static char* number(char* at) {
    char* const first = at + (*at == '-' ? 1 : 0);
    // Two words at once, so that the fraction need not wait for the place of the point.
    constexpr uint64_t kGather = 0x0002040810204081;
    const uint64_t stops =
        (non_digits(at) * kGather >> 56 | non_digits(at + 8) * kGather >> 56 << 8) &
        ~uint64_t{*at == '-'};
    char* end = stops != 0 ? at + __builtin_ctzll(stops) : skip_digits(first);
    if ((int{end == first} | (int{*first == '0'} & int{end != first + 1})) != 0) return nullptr;
    if (*end == '.') {
      char* const fraction = end + 1;
      const uint64_t later = stops & (stops - 1);
      end = later != 0 ? at + __builtin_ctzll(later) : skip_digits(fraction);
      if (end == fraction) return nullptr;
    }
    if ((*end | 0x20) != 'e') return end;
    char* const exponent = end + (end[1] == '-' || end[1] == '+' ? 2 : 1);
    return (end = skip_digits(exponent)) != exponent ? end : nullptr;
  }

  template <class Take>
  [[gnu::always_inline]] char* sequence(char* at, char close, Take take) {
    if (++depth_ > kDeepestNesting)
      return fail(at, "at most 256 levels of nesting", "nested too deeply");
    at = skip_space(at + 1);
    for (bool more = *at != close; more;) {
      at = take(at);
      if (at == nullptr) return nullptr;
      if (*at != ',') at = skip_space(at);
      more = *at == ',';
      if (more) at = skip_space(at + 1);
    }
    if (*at != close) return fail(at, close == '}' ? "a comma or }" : "a comma or ]");
    --depth_;
    return at + 1;
  }

  char* word(char* at, JsonScalar& value);
  char* skip_escape(char* at);
  static Unescaped unescape(char* begin, const char* end);
  [[gnu::cold]] void blame(std::string_view key);

  char* text_;
  const Kernels* kernels_;
  FormatFault& fault_;
  size_t depth_ = 0;
};

}  // namespace rowcast
