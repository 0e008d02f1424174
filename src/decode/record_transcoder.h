// Converts records from an encoding such as Latin-1 to UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/encoding.h"

namespace rowcast {

class RecordTranscoder {
 public:
  /// Converts records from the front until the result has `most_bytes`, and marks in `bad` those
  /// that are invalid in the encoding. The result is valid until the next call.
  std::span<const std::string_view> convert(std::span<const std::string_view> records,
                                            const std::string& encoding, size_t most_bytes,
                                            std::span<uint8_t> bad);

 private:
  std::string encoding_;
  std::unique_ptr<Transcoder> transcoder_;
  std::string text_;
  std::vector<size_t> ends_;
  std::vector<std::string_view> records_;
};

}  // namespace rowcast
