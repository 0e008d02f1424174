// The base class of the codecs.
#pragma once

#include "base/buffer.h"
#include "io/decompress.h"

namespace rowcast {

struct CompressedFile {
  std::unique_ptr<ByteSource> source;
  std::string name;
  Seeking seeking;
};

/// Buffers the input, detects truncation and reports seek points. A compressed file is one or more
/// members (streams or frames), and may end only between two.
class Decompressor : public ByteSource {
 public:
  Decompressor(CompressedFile file, std::string_view format);

  size_t read(char* to, size_t size) final;
  bool ready(int milliseconds) final {
    return !input.empty() || !starved_ || file_.source->ready(milliseconds);
  }

 protected:
  /// Consumes some of `input`, updates `in_member`, and returns the number of bytes written. It
  /// must not run past the end of a member.
  virtual size_t step(char* to, size_t size) = 0;
  /// Called after a step inside a member, with `point` at the next input byte. If decompression can
  /// resume here, fills in the rest of `point` and returns true.
  virtual bool complete_point(SeekPoint& /*point*/) { return false; }

  /// Called at the end of the file. Returns true if the last member shows that more should follow.
  [[nodiscard]] virtual bool lacks_more() const { return false; }

  /// Skips the zeros that tapes and xz pad a file with. Returns whether any input is left.
  bool skip_padding();
  [[nodiscard]] const Seeking& seeking() const { return file_.seeking; }
  /// How much more text must come before another seek point is wanted.
  [[nodiscard]] uint64_t text_until_point() const;
  /// Puts back up to kLookBehind bytes that were taken from `input`.
  void unread(size_t bytes) { input = {input.data() - bytes, input.size() + bytes}; }
  [[noreturn]] void fail(std::string_view problem) const;

  std::string_view input;
  bool in_member = false;

 private:
  static constexpr size_t kLookBehind = 8;
  void read_more();
  void offer_point();

  CompressedFile file_;
  std::string_view format_;
  Buffer buffer_{size_t{128} << 10};
  /// The last step did not fill its output, so the next one needs input.
  bool starved_ = true;
  uint64_t input_end_;
  uint64_t text_size_;
  uint64_t last_point_;
};

std::unique_ptr<ByteSource> inflate(CompressedFile file, Compression compression);

}  // namespace rowcast
