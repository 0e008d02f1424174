// What tokenizers need to know of Unicode's characters. All text here is valid UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rowcast {

/// The character classes that split patterns use. They are bits, since a character may be in
/// several.
enum CharClass : uint8_t {
  kIsLetter = 1,
  kIsNumber = 2,
  kIsSpace = 4,
  kIsNewline = 8,
  kMayBeUpper = 16,  ///< A letter that is not lower case, or a mark.
  kMayBeLower = 32,  ///< A letter that is not upper or title case, or a mark.
  kMayCompose = 64,  ///< NFC may change it, or join it to the character before.
  kIsUnknown = 128,  ///< It is newer than the tables, or not assigned.
};

struct Character {
  uint32_t code;
  uint8_t size;
  uint8_t classes;
};

class Characters {
 public:
  Characters();

  [[nodiscard]] Character at(const char* text) const {
    const auto byte = [&](int i) -> uint32_t { return static_cast<uint8_t>(text[i]); };
    const auto more = [&](uint32_t code, int i) { return code << 6 | (byte(i) & 0x3F); };
    if (byte(0) < 0x80) return common(byte(0), 1);
    if (byte(0) < 0xE0) return common(more(byte(0) & 0x1F, 1), 2);
    if (byte(0) < 0xF0) return common(more(more(byte(0) & 0x0F, 1), 2), 3);
    const uint32_t code = more(more(more(byte(0) & 0x07, 1), 2), 3);
    return {code, 4, classes_of(code)};
  }

  /// The bytes of white space that the text starts with, and ends with.
  [[nodiscard]] size_t leading_space(std::string_view text) const;
  [[nodiscard]] size_t trailing_space(std::string_view text) const;

  enum class Composed : uint8_t { unchanged, changed, unknown };
  /// Writes the text's NFC to `changed` if it differs. Returns `unknown` if the result may depend
  /// on the version of Unicode, or if a run of marks is too long.
  Composed compose(std::string_view text, std::string& changed) const;

 private:
  static uint8_t classes_of(uint32_t code);
  [[nodiscard]] Character common(uint32_t code, uint8_t size) const {
    return {code, size, table_[code]};
  }

  const uint8_t* table_;
};

}  // namespace rowcast
