#include "decode/scalar/split.h"

#include <algorithm>

#include "base/text.h"

namespace rowcast {
namespace {

RawCell scan_quoted(std::string_view record, size_t open, const Syntax& syntax) {
  RawCell cell{.begin = open + 1};
  for (size_t at = cell.begin;; at = cell.end + 2) {
    cell.end = record.find(syntax.quote, at);
    if (cell.end == std::string_view::npos) {
      return {open, record.size(), record.size() + 1, false, QuoteFault::unclosed};
    }
    size_t after = cell.end + 1;
    while (after < record.size() && syntax.is_padding(record[after])) ++after;
    if (after == record.size() || record[after] == syntax.delimiter) {
      cell.next = after + 1;
      return cell;
    }
    if (record[cell.end + 1] != syntax.quote) {
      const size_t end = std::min(record.find(syntax.delimiter, after), record.size());
      return {open, end, end + 1, false, QuoteFault::text_after_quote};
    }
    cell.escaped = true;
  }
}

}  // namespace

RawCell scan_cell(std::string_view record, size_t at, const Syntax& syntax, Grammar grammar) {
  while (at < record.size() && syntax.is_padding(record[at])) ++at;
  if (syntax.quoting && at < record.size() && record[at] == syntax.quote) {
    return scan_quoted(record, at, syntax);
  }
  RawCell cell{.begin = at, .end = std::min(record.find(syntax.delimiter, at), record.size())};
  cell.next = cell.end + 1;
  while (cell.end > at && syntax.is_padding(record[cell.end - 1])) --cell.end;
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
  // tf.io.decode_csv passes over line ends where a cell would start, and an empty record has none.
  const bool like_decode_csv = grammar == Grammar::decode_csv;
  for (size_t at = 0; at < record.size();) {
    if (like_decode_csv && is_line_end(record[at])) {
      ++at;
      continue;
    }
    const RawCell cell = scan_cell(record, at, syntax, grammar);
    if (!add(cell)) return count;
    at = cell.next;
  }
  if (record.empty() ? !like_decode_csv : record.back() == syntax.delimiter) {
    add({record.size(), record.size(), record.size() + 1});
  }
  return count;
}

size_t unescape(char* text, size_t size, char quote) {
  size_t kept = 0;
  for (size_t at = 0; at < size; ++at) {
    text[kept++] = text[at];
    if (text[at] == quote) ++at;
  }
  return kept;
}

std::string cell_text(std::string_view record, const RawCell& cell, char quote) {
  std::string text(record.substr(cell.begin, cell.end - cell.begin));
  if (cell.escaped) text.resize(unescape(text.data(), text.size(), quote));
  return text;
}

}  // namespace rowcast
