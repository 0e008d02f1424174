// What the codecs share.
#pragma once

#include "base/buffer.h"
#include "io/decompress.h"

namespace rowcast {

struct CompressedFile {
  std::unique_ptr<ByteSource> source;
  std::string name;
  Seeking seeking;
};

/// A compressed file is one or more members, and may end only between them.
class Decompressor : public ByteSource {
 public:
  Decompressor(CompressedFile file, std::string_view format);

  size_t read(char* to, size_t size) final;
  bool ready(int milliseconds) final {
    return !input.empty() || !starved_ || file_.source->ready(milliseconds);
  }

 protected:
  /// Takes from `input` and sets `in_member`. Returns the bytes written, at the latest when a
  /// member ends.
  virtual size_t step(char* to, size_t size) = 0;
  /// After a step inside a member: whether it can be resumed here. `point` is at the next byte.
  virtual bool complete_point(SeekPoint& /*point*/) { return false; }

  /// After the last member: whether its writer would have gone on.
  [[nodiscard]] virtual bool lacks_more() const { return false; }

  /// Tapes and xz pad a file with zeros. Returns whether there is more.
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
  bool starved_ = true;
  uint64_t input_end_;
  uint64_t text_size_;
  uint64_t last_point_;
};

std::unique_ptr<ByteSource> inflate(CompressedFile file, Compression compression);

}  // namespace rowcast
