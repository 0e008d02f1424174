// Joins blocks that were framed separately. The result equals framing all of the text at once.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "frame/chunk.h"
#include "frame/text_block.h"

namespace rowcast {

/// A *seam* is the edge between two blocks. The joiner frames from the true start of the record
/// that a seam cuts, until it reaches a record that the block's own framing also found. That is
/// nearly always the block's first or second record, and the rest are then reused.
class SeamJoiner {
 public:
  /// `start` must be the start of a record. `block` is the first value of `block_size`.
  SeamJoiner(std::string name, Framing framing, TextPosition start, size_t block);

  /// Takes the next block. Call it only once `next` has returned null. Throws DecodeError for a
  /// record that is over the size limit.
  void add(TextBlock block);
  /// Returns null if it needs another block. The chunks cover all of the text, so some have no
  /// record. A document's chunks end with its last record, and DecodeError is thrown if the rest is
  /// malformed.
  std::shared_ptr<Chunk> next();

  /// Maps a line number to the file's own. Set it if the lines before `start` were not counted.
  std::function<uint64_t(uint64_t line)> line_in_file = std::identity();

  [[nodiscard]] const Framing& framing() const { return framing_; }
  /// Whether the last block has been added.
  [[nodiscard]] bool ended() const { return ended_; }
  /// The size to read next. It grows with long records, so that seams stay a small part of a block.
  [[nodiscard]] size_t block_size() const { return block_; }
  /// How far the text is framed. It is ahead of `next` by the blank lines that are held.
  [[nodiscard]] TextPosition position() const { return position_; }

 private:
  /// Blank lines of a one-column file, held until it is known whether a row follows. They are
  /// compressed, since there may be any number.
  struct BlankLines {
    std::string compressed;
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

  std::unique_ptr<TextEnding> ending_;  ///< Set once a document's records have all been framed.
  std::exception_ptr failure_;          ///< Thrown after `joined_` is delivered.
  std::shared_ptr<Chunk> joined_;
  std::deque<BlankLines> blanks_;
  size_t blank_rows_ = 0;  ///< How many entries of `blanks_` are known to be rows.
};

}  // namespace rowcast
