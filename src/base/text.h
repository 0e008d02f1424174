// Small text helpers. They accept any bytes, and ignore the locale.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace rowcast {

inline bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }
inline bool is_space(char c) { return c == ' ' || static_cast<unsigned char>(c - '\t') < 5; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

inline std::string_view strip_spaces(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// The text from its first digit to its last. Empty if it has no digit.
inline std::string_view strip_to_digits(std::string_view text) {
  while (!text.empty() && !is_digit(text.front())) text.remove_prefix(1);
  while (!text.empty() && !is_digit(text.back())) text.remove_suffix(1);
  return text;
}

inline bool equals_lower(std::string_view text, std::string_view lower) {
  if (text.size() != lower.size()) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (to_lower(text[i]) != lower[i]) return false;
  }
  return true;
}

std::string lowercase(std::string_view text);
bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// At most `limit` bytes, cut between characters.
std::string_view clip(std::string_view text, size_t limit);

/// Escapes control characters and invalid bytes, so that the result is printable UTF-8.
std::string printable(std::string_view text);

/// The text made printable, clipped and quoted, for use in a message.
std::string shown(std::string_view text);

/// "1 row", "2 rows".
std::string counted(uint64_t count, std::string_view noun);

/// The fewest digits that read back as the number.
template <class Number>
std::string shortest(Number number) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

/// Joins strings and integers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

}  // namespace rowcast
