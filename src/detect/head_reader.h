// Reads the first lines of a file for detection, and keeps them for whoever reads on.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frame/chunk.h"
#include "frame/text_block.h"
#include "io/input.h"

namespace rowcast {

/// If a pipe pauses for this many milliseconds, detection uses the lines that it has so far.
inline constexpr int kPipePause = 500;

class HeadReader {
 public:
  /// Reads about `block` bytes at a time. `source` must outlive the reader.
  HeadReader(ByteSource& source, std::string name, size_t block);

  [[nodiscard]] TextPosition position() const { return position_; }

  void skip_byte_order_mark();
  void skip_lines(uint64_t count);
  /// Advances to a position inside the text that is already read.
  void skip_to(TextPosition target);

  /// Returns the text of the next few non-blank records, followed by padding. The position advances
  /// only past leading blank lines that are too many to keep in memory.
  std::string_view head(const Framing& framing);

  /// What has been read past `position`, followed by padding.
  [[nodiscard]] std::string_view pending() const { return pending_; }
  [[nodiscard]] bool ended() const { return ended_; }
  /// Extends `pending`. Returns false at the end of the text, or if a pipe pauses and `waits` is
  /// false.
  bool read_more(bool waits = true);

  /// Hands over the pending text and its buffer.
  TextBlock rest() &&;

 private:
  /// Reads more, keeping `pending_`.
  void fill(size_t block);
  void advance(size_t bytes);
  /// The size of the line at `at` in `pending_`, including its line end. Reads more as needed, and
  /// returns 0 at the end of the text.
  size_t line_size(size_t at, size_t block);

  ByteSource& source_;
  std::string name_;
  TextPosition position_;
  size_t block_;
  Buffer buffer_;
  std::string_view pending_;  ///< Text in `buffer_` that is read and not yet used.
  bool ended_ = false;
};

}  // namespace rowcast
