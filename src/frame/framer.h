// Framing: splitting text into records. The result never depends on where a block of text ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "schema/binding.h"

namespace rowcast {

/// Which blank records framing drops.
enum class Blanks : uint8_t {
  keep,
  /// In a one-column file, a blank line between rows is a missing value. `frame` keeps them all,
  /// since it cannot see whether a row follows.
  drop_trailing,
  drop_lines,
  drop_rows,  ///< Also drops lines of white space, and rows of empty cells.
};

struct Framing {
  Syntax syntax;
  std::string comment;
  Blanks blanks = Blanks::drop_rows;
  /// If the records are the items of a JSON array: the keys that lead to it.
  std::optional<std::vector<std::string>> array_path;
  bool is_cut = false;  ///< The text ends between two records, before the end of the file.

  [[nodiscard]] bool has_lines() const { return traits_of(syntax.format).frame == nullptr; }
};

/// Checks the text after a document's last record, a block at a time. Throws DecodeError.
class TextEnding {
 public:
  virtual ~TextEnding() = default;
  /// The text is followed by padding, which starts with a NUL.
  virtual void add(std::string_view text, bool last) = 0;
};

/// A key for the framing. Two keys are equal only if the framings find the same records.
std::string describe(const Framing& framing);

struct Records {
  PooledVector<std::string_view> text;  ///< Without line ends.
  PooledVector<uint64_t> lines;         ///< The physical line on which each starts.
  std::vector<uint64_t> empty_rows;     ///< The lines of dropped rows of empty cells.
  bool ends_document = false;           ///< Framing reached the end of a document's records.

  /// The number of records without trailing blank ones, but at least `least`.
  [[nodiscard]] size_t size_without_trailing_blanks(size_t least = 0) const {
    size_t count = size();
    while (count > least && text[count - 1].empty()) --count;
    return count;
  }
  [[nodiscard]] size_t size() const { return text.size(); }
  void reserve(size_t count) {
    text.reserve(count);
    lines.reserve(count);
  }
  void erase(size_t first, size_t count) {
    const auto [from, to] = std::pair<ptrdiff_t, ptrdiff_t>(first, first + count);
    text.erase(text.begin() + from, text.begin() + to);
    lines.erase(lines.begin() + from, lines.begin() + to);
  }
  void resize(size_t count) {
    text.resize(count);
    lines.resize(count);
  }
};

/// Framing stops at the first record that starts at or past `bytes`, or soon after it has appended
/// `records` records.
struct FrameLimits {
  size_t bytes = SIZE_MAX;
  size_t records = SIZE_MAX;
};

/// Appends the complete records in `text`, returns the bytes used, and advances `line`. `text` must
/// start at a record, and be followed by kPadding readable bytes. `last` says that no text follows.
///
/// A quoted cell that is never properly closed ends its record at the first line end, so that the
/// decoder reports that record and the rows after it survive.
size_t frame(std::string_view text, bool last, const Framing& framing, uint64_t& line,
             Records& records, FrameLimits limits = {});

/// The size of the line end that starts `text`: any number of CRs and an LF, or else one CR.
/// 0 if that cannot be told without more text.
size_t line_end_size(std::string_view text, bool last);

}  // namespace rowcast
