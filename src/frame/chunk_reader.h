// Moves forward through one file's text, a chunk of records at a time.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frame/chunk.h"
#include "io/input.h"

namespace rowcast {

class ChunkReader {
 public:
  /// `source` is at `start`. Reads are of about `block` bytes.
  ChunkReader(std::unique_ptr<Source> source, std::string name, TextPosition start, size_t block);

  [[nodiscard]] TextPosition position() const { return position_; }

  /// Whether a pipe has nothing more to give for now.
  bool is_paused();

  void skip_byte_order_mark();
  void skip_lines(uint64_t count);
  /// Returns false if the text ends first.
  bool skip_to(TextPosition target);

  /// The next few records that hold anything, without moving on. Followed by padding.
  std::string_view head(const Framing& framing);

  /// At least one record or dropped row, or null at the end.
  std::shared_ptr<Chunk> next(const Framing& framing);

  /// The rest of the text is read on another thread, up to `bytes` ahead.
  void read_ahead(size_t bytes);

 private:
  /// Reads more, keeping `pending_`.
  void fill(size_t block);
  void advance(size_t bytes);
  /// The size of the line at `at` in `pending_` with its end, reading as needed. 0 at the end.
  size_t line_size(size_t at, size_t block);

  std::unique_ptr<Source> source_;
  std::string name_;
  TextPosition position_;
  size_t block_;
  Buffer buffer_;
  /// Text that is read and not yet used: in `buffer_`, or else in the chunk that took it.
  std::string_view pending_;
  std::shared_ptr<const Chunk> previous_;
  bool ended_ = false;
  size_t last_count_ = 0;
};

}  // namespace rowcast
