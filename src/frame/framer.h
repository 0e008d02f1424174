// From text to records. The result never depends on where a block of text ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema/binding.h"

namespace rowcast {

enum class Blanks : uint8_t {
  keep,
  drop_trailing,  ///< In a one-column file, a blank line between rows is a missing value.
  drop_lines,
  drop_rows,  ///< Lines of white space, and rows of empty cells.
};

struct Framing {
  Syntax syntax;
  std::string comment;
  Blanks blanks = Blanks::drop_rows;
};

struct Records {
  std::vector<std::string_view> text;  ///< Without line ends.
  std::vector<uint64_t> lines;         ///< The physical line on which each starts.
  uint64_t empty_rows = 0;             ///< Rows of delimiters alone that were dropped.

  [[nodiscard]] size_t size() const { return text.size(); }
  void reserve(size_t count) {
    text.reserve(count);
    lines.reserve(count);
  }
  void resize(size_t count) {
    text.resize(count);
    lines.resize(count);
  }
};

/// Appends the whole records of `text`, which starts one and is followed by kPadding readable
/// bytes. Returns the bytes used, and moves `line` on. `last` says that no text follows.
///
/// A quoted cell that is never properly closed ends its record at the first line end, so that the
/// decoder reports that record and the rows after it survive.
size_t frame(std::string_view text, bool last, const Framing& framing, uint64_t& line,
             Records& records);

/// The size of the line end that starts `text`: any number of CRs and an LF, or else one CR.
/// 0 if that cannot be told without more text.
size_t line_end_size(std::string_view text, bool last);

}  // namespace rowcast
