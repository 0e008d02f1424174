// The vector kernels of one SIMD target. A kernel either proves its result or declines the input.
// The plain path converts what is declined, and writes every error message.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/moments.h"
#include "decode/lookahead.h"
#include "rowcast/schema.h"
#include "schema/binding.h"
#include "tokens/word_rules.h"

namespace rowcast {

/// Kernels may read this many bytes around their text, and this many entries past their offsets.
/// They are only given rowcast's own buffers, which have that padding.
inline constexpr size_t kPadding = 192;

/// A view of some cells. Cell i is the text strictly between `before[i]` and `end[i]`. Storing the
/// offset before a cell, and not its start, lets both arrays be one list of delimiters shifted by
/// one entry.
struct Cells {
  const char* text;
  const uint32_t* before;
  const uint32_t* end;
  size_t count;
  Lookahead* lookahead = nullptr;

  std::string_view operator[](size_t i) const {
    return {text + before[i] + 1, end[i] - before[i] - 1};
  }
};

struct DelimiterScan {
  size_t count = 0;
  bool quoted = false;
  bool escaped = false;    ///< Some quoted cell holds a doubled quote.
  bool irregular = false;  ///< A quote or line end that only the plain splitter can judge.
};

struct CellScan : DelimiterScan {
  bool has_null = false;  ///< An escape is followed by N.
};

/// How far a string was copied.
struct StringCopy {
  const char* from;
  char* to;
};

/// Where a JSON array or object ends, and how many line feeds come before that.
struct ValueEnd {
  uint32_t end;
  uint32_t lines;
};

/// What each letter after a backslash stands for in JSON, or 0.
inline constexpr std::array<char, 256> kJsonEscapes = [] {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  std::array<char, 256> meanings{};
  for (size_t i = 0; i < kLetters.size(); ++i) meanings.at(kLetters[i]) = "\"\\/\b\f\n\r\t"[i];
  return meanings;
}();

struct LineScan {
  size_t count = 0;
  bool complete = false;  ///< False if the scan stopped at an irregular quote or a full list.
};

struct MemoryHints {
  uintptr_t upcoming = 0;   ///< Later text to prefetch, at the pace of the conversion.
  bool past_cache = false;  ///< Use non-temporal stores.
};

struct TextShape {
  size_t characters = 0;
  uint8_t highest_byte = 0;  ///< Rounded down to 0, 0x80, 0xC4 or 0xF0.
};

/// Marks a line end that is inside quotes, or escaped.
inline constexpr uint32_t kQuotedLineEnd = uint32_t{1} << 31;

struct NumberRules {
  char decimal = '.';
  bool lossless = false;  ///< Decline what Grammar::lossless might object to.
  bool has_fill = false;  ///< Whether an empty cell gives `fill`. If not, it is declined.
  uint64_t fill = 0;
};

/// Writes the value of each cell that it proves. Lists the others in `declined`, and returns how
/// many those are.
using NumberKernel = size_t (*)(const Cells& cells, const NumberRules& rules, void* out,
                                uint32_t* declined);

/// Number kernels, from the fastest to the most general. Each is a "rung".
using Ladder = std::span<const NumberKernel>;

struct Kernels {
  std::string_view name;

  /// Lists the delimiters outside quotes in [begin, end). With quoting, the last byte must be a
  /// delimiter. `expected` estimates their count. `doubled` gets a bit for each byte, set for the
  /// second quote of each doubled pair.
  DelimiterScan (*find_delimiters)(const char* text, uint32_t begin, uint32_t end,
                                   const Syntax& syntax, bool refuse_line_ends, size_t expected,
                                   uint32_t* found, uint64_t* doubled);
  /// As `find_delimiters`, but writes only the entries whose index in their row is in `wanted`. The
  /// rows start at offset 1, have `width` cells, and end with a delimiter at `row_ends`. Returns
  /// false if there is a quote, or a row of another width.
  bool (*find_some_delimiters)(const char* text, std::span<const uint32_t> row_ends, uint32_t width,
                               const Syntax& syntax, std::span<const uint32_t> wanted,
                               uint32_t* found);
  /// As `find_delimiters`, for any syntax. It lists where each cell starts and ends, with its
  /// quotes, and marks the escapes too. The text must end with a delimiter.
  CellScan (*find_cells)(const char* text, uint32_t begin, uint32_t end, const Syntax& syntax,
                         uint32_t* before, uint32_t* ends, uint64_t* marks);
  /// Lists each `byte` in [begin, end) in both `found` and `again`, and returns how many.
  size_t (*find_byte)(const char* text, uint32_t begin, uint32_t end, char byte, uint32_t* found,
                      uint32_t* again);
  /// Checks a JSON array of numbers whose first item is at `begin`, and lists the items unless
  /// `before` is null. Returns the offset after the closing bracket, or 0 to decline. The text must
  /// end with a NUL.
  uint32_t (*find_numbers)(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                           uint32_t& count);
  /// As `find_numbers`, for an array of non-empty arrays of numbers. `list_ends` gets the running
  /// count of numbers at the end of each inner array, and `count` the number of inner arrays.
  uint32_t (*find_number_lists)(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                                uint32_t* list_ends, uint32_t& count);
  /// Copies and unescapes a JSON string. Stops at its closing quote, a control character, or an
  /// escape that is not one letter. It may write 64 bytes past the end.
  StringCopy (*copy_string)(const char* from, char* to);
  /// Lists the ends of the top-level JSON arrays and objects. The text must start at one. Stops at
  /// an unmatched closing bracket, or once `room` are listed, which it may overshoot by 32.
  size_t (*find_value_ends)(const char* text, uint32_t size, ValueEnd* found, size_t room);
  /// Lists each CR and LF in [0, size), until `room` are listed. The text must start a record.
  LineScan (*find_line_ends)(const char* text, uint32_t size, const Syntax& syntax, uint32_t* found,
                             size_t room);
  /// Lists where a tokenizer's words start, after the word at `begin`. Stops before the last word,
  /// near text that is not ASCII, or once `room` are listed, which it may overshoot by 63.
  size_t (*find_words)(const char* text, uint32_t begin, uint32_t end, const WordRules& rules,
                       uint32_t* found, size_t room);
  /// Removes the marked bytes from [begin, end) in place, and adjusts `count` offsets to match. The
  /// bytes after `end` are left as they were.
  void (*drop_bytes)(char* text, uint32_t begin, uint32_t end, const uint64_t* marks,
                     uint32_t* offsets, size_t count);
  /// The text must have zeros on both sides.
  bool (*is_utf8)(const char* text, size_t size);
  /// `measure` and `to_utf16` take valid UTF-8, followed by Arena::kSlack readable bytes.
  TextShape (*measure)(const char* text, size_t size);
  /// Writes exactly `characters` units. The text must have no character above U+FFFF.
  void (*to_utf16)(const char* text, uint16_t* out, size_t characters);
  /// Copies the first `count` offsets of each row. Rows are `width` apart in `from`, and `stride`
  /// apart in `to`.
  void (*copy_offsets)(const uint32_t* from, size_t rows, size_t width, size_t count, uint32_t* to,
                       size_t stride);

  /// Writes a bit for each cell, set if the cell is empty. Bits past the last cell are undefined.
  void (*mark_empty)(const Cells& cells, uint64_t* bits);
  /// Copies the cells' `before` offsets, adjusted so that each cell equal to `word` (1 to 8 bytes)
  /// is empty. Returns roughly how many matched.
  size_t (*blank_word)(const Cells& cells, std::string_view word, uint32_t* before);

  Ladder float32, float64, int32, int64, hex_int64, hex_uint64;

  /// Converts up to `count` digits that are each followed by `delimiter`, and returns how many
  /// were. Reads no more than 2 * count bytes, so the text needs no padding.
  size_t (*delimited_digits)(const char* text, size_t count, char delimiter, DType dtype, void* out,
                             MemoryHints hints);
  /// Must be called after non-temporal stores, before another thread reads the values.
  void (*flush_stores)();
  /// As `delimited_digits`, for digits with nothing between them.
  size_t (*packed_digits)(const char* text, size_t count, DType dtype, void* out);

  void (*fingerprints)(const Cells& cells, uint64_t* out);

  /// Computes the moments of each column of a row-major matrix. `width` must be at least 16, and
  /// each column's `origin` must be set.
  void (*float_moments)(const float* values, size_t rows, size_t width, Moments* columns);
};

/// Every target that this machine can run, best first. The last is null: the plain path alone.
std::vector<const Kernels*> available_kernels();

/// The target in use, or null for the plain path alone.
const Kernels* active_kernels();

/// Lets a test run each target in one process.
void activate_kernels(const Kernels* kernels);

}  // namespace rowcast
