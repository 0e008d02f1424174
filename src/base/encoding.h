// Conversion to UTF-8, by iconv.
#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rowcast {

class Transcoder {
 public:
  /// Throws std::invalid_argument for an encoding that the system does not know.
  explicit Transcoder(std::string_view encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Converts as much of `text` as it can, appends the result to `out` and advances `text`. An
  /// incomplete last character stays in `text`. Returns false if it stopped at invalid bytes.
  bool convert(std::string_view& text, std::string& out);

  /// Converts all of `text`. Invalid bytes are copied unchanged, and make it return false.
  bool convert_whole(std::string_view text, std::string& out);

 private:
  iconv_t converter_;
  /// The signs that iconv gives in place of an ASCII character, each with that character.
  std::vector<std::pair<std::string, char>> restored_;
};

enum class EncodingKind : uint8_t {
  utf8,
  by_record,  ///< ASCII bytes mean themselves, so records can be framed before conversion.
  by_stream,  ///< UTF-16 and the like, which are converted as they are read.
};

EncodingKind kind_of_encoding(std::string_view encoding);

/// Whether this ASCII byte can be the last byte of a two-byte character, as in Shift-JIS.
bool hides_in_characters(std::string_view encoding, char byte);

}  // namespace rowcast
