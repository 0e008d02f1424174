// Reads the first lines of a file for detection, and keeps them for whoever reads on.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frame/chunk.h"
#include "frame/text_block.h"
#include "io/input.h"

namespace rowcast {

/// A pipe that pauses this many milliseconds is judged by the lines that it has given.
inline constexpr int kPipePause = 500;

class HeadReader {
 public:
  /// Reads are of at most about `block` bytes.
  HeadReader(ByteSource& source, std::string name, size_t block);

  [[nodiscard]] TextPosition position() const { return position_; }

  void skip_byte_order_mark();
  void skip_lines(uint64_t count);
  /// Moves on within what `head` gave.
  void skip_to(TextPosition target);

  /// The next few records that hold anything, followed by padding. It moves on only over blank
  /// lines that are too many to keep.
  std::string_view head(const Framing& framing);

  /// What has been read past `position`, followed by padding.
  [[nodiscard]] std::string_view pending() const { return pending_; }
  [[nodiscard]] bool ended() const { return ended_; }
  /// Adds to that. Returns false at the end, and at a pipe's pause unless it `waits`.
  bool read_more(bool waits = true);

  TextBlock rest() &&;

 private:
  /// Reads more, keeping `pending_`.
  void fill(size_t block);
  void advance(size_t bytes);
  /// The size of the line at `at` in `pending_` with its end, reading as needed. 0 at the end.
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
