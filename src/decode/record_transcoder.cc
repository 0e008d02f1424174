#include "decode/record_transcoder.h"

#include "base/text.h"

namespace rowcast {

std::span<const std::string_view> RecordTranscoder::convert(
    std::span<const std::string_view> records, const std::string& encoding, size_t most_bytes,
    std::span<uint8_t> bad) {
  if (encoding != encoding_) {
    transcoder_ = std::make_unique<Transcoder>(encoding);
    encoding_ = encoding;
  }
  text_.clear();
  ends_.clear();
  for (size_t i = 0; i < records.size() && text_.size() < most_bytes; ++i) {
    if (is_ascii(records[i])) {
      text_ += records[i];
    } else if (!transcoder_->convert_whole(records[i], text_)) {
      bad[i] = 1;
    }
    ends_.push_back(text_.size());
  }
  records_.clear();
  size_t start = 0;
  for (const size_t end : ends_) {
    records_.emplace_back(text_.data() + start, end - start);
    start = end;
  }
  return records_;
}

}  // namespace rowcast
