// Joins blocks that were framed apart. The result is what framing all of the text at once gives.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "frame/chunk.h"
#include "frame/text_block.h"

namespace rowcast {

/// Each block is framed again from the true start of the record that it cuts, until that meets a
/// record which the block's own framing found too. That is nearly always the first or the second.
class SeamJoiner {
 public:
  /// A record starts at `start`. Blocks have about `block` bytes until records turn out long.
  SeamJoiner(std::string name, Framing framing, TextPosition start, size_t block);

  /// Takes the next block, once `next` has given all that it has.
  /// Throws DecodeError for a record that is over the limit.
  void add(TextBlock block);
  /// Null if it needs another block. The chunks cover all of the text, so some have no record.
  /// Those of a document end with its last record, and it throws DecodeError if the rest is
  /// malformed.
  std::shared_ptr<Chunk> next();

  /// Set it if the lines before the start are not counted. It gives a line's number in the file.
  std::function<uint64_t(uint64_t line)> line_in_file = std::identity();

  [[nodiscard]] const Framing& framing() const { return framing_; }
  /// Whether it has had the last block.
  [[nodiscard]] bool ended() const { return ended_; }
  /// A size for later blocks that keeps their seams a small part of them.
  [[nodiscard]] size_t block_size() const { return block_; }
  /// How far the text is framed. It is ahead of `next` by the blank lines that are held.
  [[nodiscard]] TextPosition position() const { return position_; }

 private:
  /// Blank lines of a one-column file. They are compressed, since there may be any number.
  struct BlankLines {
    std::string packed;
    TextPosition start;
    TextPosition end;
  };

  /// Both frame from the start of `chunk.text`, and return the bytes used.
  size_t meet_guess(Chunk& chunk, std::string_view text, TextBlock& block);
  size_t frame_long_record(Chunk& chunk, std::string_view text);
  /// Whether the end of the text ends a record. An array that is cut short may have lost part of
  /// one.
  [[nodiscard]] bool ends_record() const {
    return ended_ && (framing_.is_cut || !framing_.array_path);
  }
  void check_ending(std::string_view text);
  void hold_trailing_blanks();
  std::shared_ptr<Chunk> release(const BlankLines& lines) const;

  std::string name_;
  Framing framing_;
  TextPosition position_;
  size_t block_;
  GrowingBuffer cut_;  ///< The text from `position_` on: a record that has not ended yet.
  size_t retry_size_ = 0;
  bool ended_ = false;

  std::unique_ptr<TextEnding> ending_;  ///< Once a document's records have all been framed.
  std::exception_ptr failure_;          ///< It follows `joined_`.
  std::shared_ptr<Chunk> joined_;
  std::deque<BlankLines> blanks_;
  size_t blank_rows_ = 0;  ///< How many of `blanks_` are known to be rows.
};

}  // namespace rowcast
