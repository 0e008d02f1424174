#include "decode/scalar/split.h"

#include <algorithm>

#include "base/text.h"

namespace rowcast {
namespace {

// Returns the first unescaped offset from `at` on that passes `test`, or else the record's size.
// The result is past the size if the record ends with an escape.
template <class Test>
size_t find_unescaped(std::string_view record, size_t at, RawCell& cell, const Syntax& syntax,
                      Test test) {
  for (; at < record.size() && !test(at); ++at) {
    if (record[at] != syntax.escape) continue;
    cell.escaped = true;
    ++at;
  }
  return at;
}

size_t find_delimiter(std::string_view record, size_t at, RawCell& cell, const Syntax& syntax) {
  if (syntax.is_usual()) return std::min(record.find(syntax.delimiter, at), record.size());
  return find_unescaped(record, at, cell, syntax,
                        [&](size_t i) { return syntax.delimits(record, i); });
}

size_t find_quote(std::string_view record, size_t at, RawCell& cell, const Syntax& syntax) {
  if (!syntax.escape) return record.find(syntax.quote, at);
  return find_unescaped(record, at, cell, syntax,
                        [&](size_t i) { return record[i] == syntax.quote; });
}

RawCell scan_quoted(std::string_view record, size_t open, const Syntax& syntax) {
  RawCell cell{.begin = open + 1, .quoted = true};
  for (size_t at = cell.begin;; at = cell.end + 2) {
    cell.end = find_quote(record, at, cell, syntax);
    if (cell.end >= record.size()) {
      return {open, record.size(), record.size() + 1, false, QuoteFault::unclosed};
    }
    size_t after = cell.end + 1;
    while (after < record.size() && syntax.is_padding(record[after])) ++after;
    if (after == record.size() || syntax.delimits(record, after)) {
      cell.next = after + syntax.delimiter_size();
      return cell;
    }
    if (record[cell.end + 1] != syntax.quote) {
      const size_t end = std::min(find_delimiter(record, after, cell, syntax), record.size());
      return {open, end, end + 1, false, QuoteFault::text_after_quote};
    }
    cell.escaped = true;
  }
}

bool is_escaped(std::string_view cell, const Syntax& syntax) {
  const std::string_view before = cell.substr(0, cell.size() - 1);
  return syntax.escape && (before.size() - (before.find_last_not_of(*syntax.escape) + 1)) % 2 == 1;
}

}  // namespace

RawCell scan_cell(std::string_view record, size_t at, const Syntax& syntax, Grammar grammar) {
  while (at < record.size() && syntax.is_padding(record[at])) ++at;
  if (syntax.quoting && at < record.size() && record[at] == syntax.quote) {
    return scan_quoted(record, at, syntax);
  }
  RawCell cell{.begin = at};
  cell.end = find_delimiter(record, at, cell, syntax);
  if (cell.end > record.size())
    return {at, record.size(), cell.end, false, QuoteFault::dangling_escape};
  cell.next = cell.end + syntax.delimiter_size();
  while (cell.end > at && syntax.is_padding(record[cell.end - 1]) &&
         !is_escaped(record.substr(at, cell.end - at), syntax))
    --cell.end;
  const auto is_stray = [&](char c) {
    return is_line_end(c) || (syntax.quoting && c == syntax.quote);
  };
  if (is_tensorflow(grammar) && std::ranges::any_of(record.substr(at, cell.end - at), is_stray)) {
    cell.fault = QuoteFault::stray;
  }
  return cell;
}

size_t split_record(std::string_view record, const Syntax& syntax, Grammar grammar, size_t most,
                    bool count_all, std::vector<RawCell>& cells) {
  cells.clear();
  size_t count = 0;
  const auto add = [&](const RawCell& cell) {
    if (count++ < most || cell.fault != QuoteFault::none) cells.push_back(cell);
    return cell.fault == QuoteFault::none && (count_all || count < most);
  };
  // tf.io.decode_csv skips line ends where a cell would start, and gives an empty record no cells.
  const bool like_decode_csv = grammar == Grammar::decode_csv;
  size_t at = 0;
  // Cells in front of the first quote need only their delimiter found.
  if (syntax.is_usual() && !syntax.trim && !is_tensorflow(grammar)) {
    const std::string_view plain =
        record.substr(0, syntax.quoting ? record.find(syntax.quote) : SIZE_MAX);
    for (size_t end = 0;
         count + 1 < most && (end = plain.find(syntax.delimiter, at)) < plain.size(); ++count) {
      RawCell& cell = cells.emplace_back();
      cell.begin = at;
      cell.end = end;
      cell.next = at = end + 1;
    }
  }
  while (at < record.size()) {
    if (like_decode_csv ? is_line_end(record[at]) : syntax.spaced && syntax.delimits(record, at)) {
      ++at;
      continue;
    }
    const RawCell cell = scan_cell(record, at, syntax, grammar);
    if (!add(cell)) return count;
    at = cell.next;
  }
  const bool ends_with_delimiter = syntax.is_usual() ? record.ends_with(syntax.delimiter)
                                                     : at == record.size() && !syntax.spaced;
  if ((count == 0 && !like_decode_csv) || ends_with_delimiter) {
    add({record.size(), record.size(), record.size() + 1});
  }
  return count;
}

size_t unescape(char* text, size_t size, const Syntax& syntax, bool quoted) {
  if (size == 2 && text[0] == syntax.escape && text[1] == 'N') return size;
  size_t kept = 0;
  for (size_t at = 0; at < size; ++at) {
    const char c = text[at];
    text[kept++] = c == syntax.escape ? unescaped(text[++at], syntax) : c;
    if (quoted && c == syntax.quote) ++at;
  }
  return kept;
}

std::string cell_text(std::string_view record, const RawCell& cell, const Syntax& syntax) {
  std::string text(record.substr(cell.begin, cell.end - cell.begin));
  if (cell.escaped) text.resize(unescape(text.data(), text.size(), syntax, cell.quoted));
  return text;
}

}  // namespace rowcast
