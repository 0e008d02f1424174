// The vector kernels of one SIMD target. Each proves its result or declines, and none words an
// error: the plain path does both for what is declined.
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
/// Only rowcast's own buffers, which have the room, reach them.
inline constexpr size_t kPadding = 192;

/// Cell i is the text strictly between `before[i]` and `end[i]`. Holding the byte before it lets
/// the two arrays be one list of delimiters, an entry apart.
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

/// Where a JSON array or object ends, and the line feeds from the start of the text to there.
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
  bool complete = false;  ///< It reached the end, and did not stop at an odd quote or a full list.
};

struct MemoryHints {
  uintptr_t upcoming = 0;   ///< Text to prefetch, as much of it as is converted.
  bool past_cache = false;  ///< The values would not stay in the cache anyway.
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
  bool has_fill = false;  ///< An empty cell gives `fill`, and is otherwise declined.
  uint64_t fill = 0;
};

/// Writes the value of each cell that it proves, lists the others, and returns how many.
using NumberKernel = size_t (*)(const Cells& cells, const NumberRules& rules, void* out,
                                uint32_t* declined);

/// Kernels from the quickest to the most general.
using Ladder = std::span<const NumberKernel>;

struct Kernels {
  std::string_view name;

  /// Lists the delimiters outside quotes in [begin, end). With quoting, the last byte must be one.
  /// `doubled` gets a word for each 64 bytes, which marks the second of each doubled quote.
  DelimiterScan (*find_delimiters)(const char* text, uint32_t begin, uint32_t end,
                                   const Syntax& syntax, bool refuse_line_ends, size_t expected,
                                   uint32_t* found, uint64_t* doubled);
  /// For rows of `width` cells that each end with a delimiter at `row_ends`, the first from 1 on.
  /// It writes only the delimiters whose numbers in a row are `wanted`, to the places that
  /// `find_delimiters` would. Returns false if there is a quote, or a row of another width.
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
  /// Lists the items of a JSON array of numbers whose first is at `begin`, unless `before` is null.
  /// Returns the place after its bracket, or 0 to decline. The text must end with a NUL.
  uint32_t (*find_numbers)(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                           uint32_t& count);
  /// The same for an array of such arrays, none of them empty, whose first starts at `begin`. It
  /// lists for each how many numbers have come when it ends, and `count` is how many there are.
  uint32_t (*find_number_lists)(const char* text, uint32_t begin, uint32_t* before, uint32_t* end,
                                uint32_t* list_ends, uint32_t& count);
  /// Copies a JSON string without its escapes, as far as its closing quote, a control character or
  /// an escape that is not one letter. It may write 64 bytes more.
  StringCopy (*copy_string)(const char* from, char* to);
  /// Lists the ends of the outermost JSON values that have brackets, in text that starts one, while
  /// fewer than `room` are listed. It may list 32 more. It stops at a bracket that closes nothing.
  size_t (*find_value_ends)(const char* text, uint32_t size, ValueEnd* found, size_t room);
  /// Lists each CR and LF in [0, size), which starts a record, while fewer than `room` are listed.
  LineScan (*find_line_ends)(const char* text, uint32_t size, const Syntax& syntax, uint32_t* found,
                             size_t room);
  /// Lists where a tokenizer's words start after the one at `begin`, while fewer than `room` are
  /// listed. It may list 63 more. It stops before the last word, and near text that is not ASCII.
  size_t (*find_words)(const char* text, uint32_t begin, uint32_t end, const WordRules& rules,
                       uint32_t* found, size_t room);
  /// Closes up [begin, end) over the marked bytes, and moves `count` offsets into it to match.
  /// Leaves no byte after `end` changed.
  void (*drop_bytes)(char* text, uint32_t begin, uint32_t end, const uint64_t* marks,
                     uint32_t* offsets, size_t count);
  /// The text must have zeros on both sides.
  bool (*is_utf8)(const char* text, size_t size);
  /// These two take valid UTF-8 in an Arena.
  TextShape (*measure)(const char* text, size_t size);
  /// For text with no character above U+FFFF, into exactly `characters` units.
  void (*to_utf16)(const char* text, uint16_t* out, size_t characters);
  /// For each row of `width` offsets, appends `count` of them to `to`, stepping it by `stride`.
  void (*copy_offsets)(const uint32_t* from, size_t rows, size_t width, size_t count, uint32_t* to,
                       size_t stride);

  /// Writes a bit for each cell, which is set if it is empty. Bits past the last are anything.
  void (*mark_empty)(const Cells& cells, uint64_t* bits);
  /// Writes each cell's `before`, changed to make it empty if it is `word`, of 1 to 8 bytes.
  /// Returns about how many were.
  size_t (*blank_word)(const Cells& cells, std::string_view word, uint32_t* before);

  Ladder float32, float64, int32, int64, hex_int64, hex_uint64;

  /// Converts up to `count` digits that are each followed by `delimiter`, and returns how many
  /// were. Reads no more than 2 * count bytes, so the text needs no padding.
  size_t (*delimited_digits)(const char* text, size_t count, char delimiter, DType dtype, void* out,
                             MemoryHints hints);
  /// Must follow stores past the cache, before another thread reads them.
  void (*flush_stores)();
  /// The same for digits with nothing between them.
  size_t (*packed_digits)(const char* text, size_t count, DType dtype, void* out);

  void (*fingerprints)(const Cells& cells, uint64_t* out);

  /// For each of `width` columns, of which there are at least 16. Each has its `origin` set.
  void (*float_moments)(const float* values, size_t rows, size_t width, Moments* columns);
};

/// Every target that this machine can run, best first. The last is null: the plain path alone.
std::vector<const Kernels*> available_kernels();

/// The target in use, or null for the plain path alone.
const Kernels* active_kernels();

/// Lets a test run each target in one process.
void activate_kernels(const Kernels* kernels);

}  // namespace rowcast
