#include "detect/sample.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/encoding.h"
#include "base/interrupts.h"
#include "base/text.h"
#include "decode/kernels.h"
#include "decode/scalar/numbers.h"

namespace rowcast {

Sample::Sample(std::string_view text, const Framing& framing, uint64_t first_line)
    : syntax(framing.syntax), whole_(text) {
  uint64_t line = first_line;
  records.reserve(64);
  // The text may stop inside a quoted cell, whose lines are then not rows.
  const size_t used = frame(text, false, framing, line, records);
  const std::string_view rest = text.substr(used);
  if (size() < 2 || rest.find_first_of("\r\n") >= rest.size() - 1)
    frame(rest, true, framing, line, records);
  convert();
}

Sample::Sample(Records framed, Syntax written)
    : records(std::move(framed)), syntax(std::move(written)) {
  convert();
}

void Sample::convert() {
  if (syntax.encoding.empty()) return;
  raw_.assign(records.text.begin(), records.text.end());
  Transcoder transcoder(syntax.encoding);
  std::string text;
  std::vector<size_t> ends;
  for (const std::string_view record : raw_) {
    transcoder.convert_whole(record, text);
    ends.push_back(text.size());
  }
  converted_ = std::make_shared<const std::string>(text + std::string(kPadding, '\0'));
  whole_ = *converted_;
  for (size_t row = 0, start = 0; row < size(); start = ends[row++])
    records.text[row] = std::string_view(*converted_).substr(start, ends[row] - start);
}

std::span<const RawCell> Sample::split(size_t row) const {
  InterruptCheck::check();
  raw_cells_.reserve(64);
  split_record(records.text[row], syntax, Grammar::standard, kMostColumns + 1, false, raw_cells_);
  return raw_cells_;
}

bool Sample::holds(char byte) const {
  // One search settles most calls, but also meets what lies between the records.
  if (!whole_.empty() && whole_.find(byte) == std::string_view::npos) return false;
  return std::ranges::any_of(records.text, [&](std::string_view record) {
    return record.find(byte) != std::string_view::npos;
  });
}

size_t Sample::width(size_t row) const {
  if (widths_.empty()) {
    const bool quoted = syntax.quoting && holds(syntax.quote);
    widths_.reserve(size());
    for (size_t i = 0; i < size(); ++i) widths_.push_back(count_cells(i, quoted));
  }
  return widths_[row];
}

size_t Sample::count_cells(size_t row, bool may_be_quoted) const {
  const std::string_view record = records.text[row];
  if (syntax.is_usual() &&
      (!may_be_quoted || record.find(syntax.quote) == std::string_view::npos)) {
    // A narrow counter vectorises far better than std::count's. The text is padded.
    size_t count = 1;
    const char delimiter = syntax.delimiter;
    for (size_t first = 0; first < record.size(); first += 64) {
      const char* text = record.data() + first;
      const auto inside = static_cast<int8_t>(std::min<size_t>(record.size() - first, 64));
      uint8_t some = 0;
      for (int8_t i = 0; i < 64; ++i) some += int{text[i] == delimiter} & int{i < inside};
      count += some;
    }
    return count;
  }
  const std::span<const RawCell> cells = split(row);
  return cells.back().fault == QuoteFault::none ? cells.size() : 0;
}

std::vector<std::string_view> Sample::cells(size_t row) const {
  if (row != split_row_) {
    split_row_ = row;
    cells_.clear();
    cells_.reserve(64);
    for (const RawCell& cell : split(row))
      cells_.push_back(strip_spaces(records.text[row].substr(cell.begin, cell.end - cell.begin)));
  }
  return cells_;
}

std::vector<std::string> Sample::names(size_t row) const {
  InterruptCheck::check();
  const std::string_view record = records.text[row];
  std::vector<RawCell> cells;
  split_record(record, syntax, Grammar::standard, kMostColumns + 1, false, cells);
  std::vector<std::string> texts;
  texts.reserve(cells.size());
  for (const RawCell& cell : cells) texts.push_back(cell_text(record, cell, syntax));
  return names_from_header(texts);
}

void require_columns_within_limit(size_t width) {
  if (width > kMostColumns)
    throw std::invalid_argument("the file is over the limit of 1,000,000 columns");
}

Sample::Vote Sample::usual_width(size_t least) const {
  std::map<size_t, Vote> votes;
  Vote best;
  for (size_t row = 0; row < size(); ++row) {
    const size_t found = width(row);
    if (found < least) continue;
    Vote& vote = votes.try_emplace(found, Vote{found, 0, row}).first->second;
    ++vote.rows;
    if (vote.rows > best.rows || (vote.rows == best.rows && vote.first_row < best.first_row))
      best = vote;
  }
  return best;
}

CellKind Sample::kind_of(std::string_view cell) const {
  return na && !cell.empty() && is_missing(cell, na) ? CellKind::missing : kind_of_cell(cell);
}

CellKind kind_of_cell(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (is_usually_missing(cell)) return CellKind::missing;
  if (DecimalText::scan(cell, '.') || DecimalText::scan(cell, ',')) return CellKind::value;
  for (const DType dtype : {DType::float64, DType::boolean}) {
    if (parse_number(cell, dtype, '.', Grammar::standard).fault == NumberFault::none)
      return CellKind::value;
  }
  for (const std::string_view currency : {"\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5", "\xE2\x88\x92"}) {
    if (cell.starts_with(currency)) cell.remove_prefix(currency.size());
  }
  for (const char c : cell) {
    if (is_digit(c)) break;
    if ((to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c & 0x80) != 0) return CellKind::word;
  }
  return CellKind::other;
}

}  // namespace rowcast
