#include "base/text.h"

#include <algorithm>

namespace rowcast {
namespace {

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

// The length of the character that starts `text`, or 0 if it is not UTF-8.
size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  if (!std::all_of(text.data() + 1, text.data() + length, is_continuation)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || no_character ? 0 : length;
}

bool is_control(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  if (lead == 0xC2) return static_cast<unsigned char>(character[1]) < 0xA0;
  // Line separators and the marks that reorder text on a terminal.
  if (character >= "\xE2\x80\xA8" && character < "\xE2\x80\xAF") return true;
  if (character > "\xE2\x81\xA5" && character <= "\xE2\x81\xA9") return true;
  return lead < 0x20 || lead == 0x7F || character == "\xEF\xBB\xBF";
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string_view clip(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  for (int back = 0; back < 3 && limit > 0 && is_continuation(text[limit]); ++back) --limit;
  return text.substr(0, limit);
}

std::string printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const size_t length = character_length(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    if (length != 0 && !is_control(character)) {
      result += character;
    } else if (text[0] == '\t' || is_line_end(text[0])) {
      result += text[0] == '\t' ? "\\t" : text[0] == '\n' ? "\\n" : "\\r";
    } else {
      for (const unsigned char byte : character) {
        result += concat("\\x", kHex[byte >> 4], kHex[byte & 15]);
      }
    }
    text.remove_prefix(character.size());
  }
  return result;
}

std::string shown(std::string_view text) {
  const std::string_view start = clip(text, 60);
  return concat('"', printable(start), start.size() < text.size() ? "\"..." : "\"");
}

std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace rowcast
