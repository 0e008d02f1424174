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

  /// Appends what it can of `text` to `out` and removes that from `text`, leaving a character that
  /// is cut short. Returns false if it stopped at bytes that the encoding does not allow.
  bool convert(std::string_view& text, std::string& out);

  /// Appends a whole text. Returns false if any of it was invalid, which is then left as it was.
  bool convert_whole(std::string_view text, std::string& out);

 private:
  iconv_t converter_;
  std::vector<std::pair<std::string, char>> restored_;
};

enum class EncodingKind : uint8_t {
  utf8,
  by_record,  ///< ASCII stands for itself, so records can be found and sought before conversion.
  by_stream,  ///< UTF-16 and the like, which are converted as they are read.
};

EncodingKind kind_of_encoding(std::string_view encoding);

/// Whether this ASCII byte can also end a character of several bytes.
bool hides_in_characters(std::string_view encoding, char byte);

}  // namespace rowcast
