// A block of text that may start and end at any byte. It owns its buffer, and is framed before the
// preceding text is known.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "frame/framer.h"
#include "io/input.h"

namespace rowcast {

struct TextBlock {
  /// Entries at the front of `records` that are reserved for the records at the seam.
  static constexpr size_t kSpareRecords = 4;

  TextBlock() = default;
  /// Allocates `size` bytes, with room in front for the start of a record that the seam cuts.
  explicit TextBlock(size_t size);

  /// Reads up to `size` bytes, and fewer if a pipe pauses.
  static TextBlock read(ByteSource& source, size_t size);
  static TextBlock read(RangeReader& ranges, ByteRange range, bool last);
  static TextBlock copy(std::string_view text, bool last);

  /// Frames from the first byte if that is known to start a record. Otherwise it guesses that one
  /// starts after the first line end, which is wrong inside quotes. SeamJoiner checks the guess.
  void frame_ahead(const Framing& framing, bool starts_record);

  [[nodiscard]] std::string_view text() const { return {start, size}; }

  Buffer buffer;
  char* start = nullptr;
  size_t size = 0;
  bool last = false;

  // What `frame_ahead` found. Line numbers are relative to where it began.
  Records records;
  size_t framed_end = 0;
  uint64_t framed_lines = 0;
};

}  // namespace rowcast
