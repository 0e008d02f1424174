// The plain path for splitting a record into cells. It defines the rules of quoting.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema/binding.h"

namespace rowcast {

enum class QuoteFault : uint8_t {
  none,
  unclosed,
  text_after_quote,
  dangling_escape,
  stray,  ///< A quote or line end in an unquoted cell, which only TensorFlow's grammars refuse.
};

/// A cell's place in its record, inside any quotes and padding.
struct RawCell {
  size_t begin = 0;
  size_t end = 0;
  size_t next = 0;  ///< Where the next cell starts. Past the record's size after the last.
  bool escaped = false;
  QuoteFault fault = QuoteFault::none;
  bool quoted = false;
};

RawCell scan_cell(std::string_view record, size_t at, const Syntax& syntax, Grammar grammar);

/// Fills `cells` with the record's first `most` cells, stopping after one that has a fault. Returns
/// the record's number of cells, or only the number read if `count_all` is false.
size_t split_record(std::string_view record, const Syntax& syntax, Grammar grammar, size_t most,
                    bool count_all, std::vector<RawCell>& cells);

/// Halves doubled quotes and removes escapes in place, and returns the new size. A cell that is
/// only `\N` is left alone, since that marks a missing value.
size_t unescape(char* text, size_t size, const Syntax& syntax, bool quoted);

/// The character that an escaped `c` stands for. Only unquoted dialects, as Postgres and MySQL
/// write, have `\t`, `\n`, `\r` and `\0`.
inline char unescaped(char c, const Syntax& syntax) {
  if (syntax.quoting) return c;
  return c == 't' ? '\t' : c == 'n' ? '\n' : c == 'r' ? '\r' : c == '0' ? '\0' : c;
}

/// A cell's text, unescaped.
std::string cell_text(std::string_view record, const RawCell& cell, const Syntax& syntax);

/// A line may come with its end, which is not part of the record.
inline std::string_view without_line_end(std::string_view line, Grammar grammar) {
  if (grammar == Grammar::decode_csv) return line;
  while (!line.empty() && (line.back() == '\n' || line.back() == '\r')) line.remove_suffix(1);
  return line;
}

/// The same, but keeps a line end that is escaped.
inline std::string_view without_line_end(std::string_view line, Grammar grammar,
                                         std::optional<char> escape) {
  const std::string_view record = without_line_end(line, grammar);
  if (!escape || record.size() == line.size()) return record;
  const size_t escapes = record.size() - (record.find_last_not_of(*escape) + 1);
  return line.substr(0, record.size() + escapes % 2);
}

}  // namespace rowcast
