#include "detect/dialect.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

struct Candidate {
  Sample sample;
  Sample::Vote vote;
  size_t lines = count_lines();

  // Rows would favour a delimiter that splits the lines inside another's quoted cells.
  [[nodiscard]] size_t count_lines() const {
    size_t count = vote.rows;
    for (size_t row = 0; row < sample.size(); ++row) {
      const std::string_view record = sample.records.text[row];
      if (record.find('\n') != std::string_view::npos && sample.width(row) == vote.width) {
        count += std::ranges::count(record, '\n');
      }
    }
    return count;
  }

  [[nodiscard]] char delimiter() const { return sample.syntax.delimiter; }

  // Most rows agree, or nearly all of those after a title.
  [[nodiscard]] bool is_steady() const {
    const size_t after_title = sample.size() - vote.first_row;
    return vote.rows != 0 && (2 * vote.rows >= sample.size() ||
                              (vote.rows >= 2 && 10 * vote.rows >= 9 * after_title));
  }

  template <class Test>
  [[nodiscard]] bool any_cell(Test test) const {
    for (size_t row = vote.first_row; row < sample.size(); ++row) {
      if (sample.width(row) == vote.width && std::ranges::any_of(sample.cells(row), test))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool has_values() const {
    return any_cell([](std::string_view cell) { return kind_of_cell(cell) == CellKind::value; });
  }

  // Whether every comma is a decimal mark, or is followed by a space as in prose.
  [[nodiscard]] bool explains_commas() const {
    return !any_cell([](std::string_view cell) {
      return cell.find(',') != cell.find(", ") && !DecimalText::scan(cell, ',');
    });
  }

  [[nodiscard]] bool suits(const SchemaData& schema) const {
    const Dialect& dialect = schema.dialect;
    if (dialect.width || dialect.names)
      return vote.width == (dialect.names ? dialect.names->size() : dialect.width);
    if (is_inferring(schema)) return true;
    const std::vector<std::string_view> names = column_names_used(schema);
    return vote.width >= least_width(schema) &&
           (names.empty() || find_names(sample, names, vote.first_row + 1));
  }
};

// Keeps the candidates that pass, unless none does.
template <class Test>
void prefer(std::vector<Candidate>& candidates, Test test) {
  if (candidates.size() > 1 && std::ranges::any_of(candidates, test)) {
    std::erase_if(candidates, [&](const Candidate& candidate) { return !test(candidate); });
  }
}

char choose(std::vector<Candidate> candidates, const SchemaData& schema) {
  prefer(candidates, [&](const Candidate& c) { return c.suits(schema); });
  size_t most = 0;
  for (const Candidate& c : candidates) most = std::max(most, c.lines);
  prefer(candidates, [&](const Candidate& c) { return 10 * c.lines >= 8 * most; });
  prefer(candidates,
         [](const Candidate& c) { return c.delimiter() == '\t' || c.delimiter() == '\x01'; });
  // A header has the delimiter, and seldom what the cells below it hold.
  size_t first = SIZE_MAX;
  for (const Candidate& c : candidates) first = std::min(first, c.vote.first_row);
  prefer(candidates,
         [&](const Candidate& c) { return c.vote.first_row == first && c.lines == most; });
  prefer(candidates, [](const Candidate& c) { return c.has_values(); });
  if (std::ranges::any_of(candidates, [](const Candidate& c) { return c.delimiter() == ','; })) {
    prefer(candidates,
           [](const Candidate& c) { return c.delimiter() == ';' && c.explains_commas(); });
  }
  if (candidates.size() == 1) return candidates[0].delimiter();
  throw std::invalid_argument(concat("both ", shown(concat(candidates[0].delimiter())), " and ",
                                     shown(concat(candidates[1].delimiter())),
                                     " split the rows evenly; set delimiter="));
}

// Whether the mark could as well be grouping thousands, as in "1,234".
bool may_group_digits(const DecimalText& number) {
  return number.fraction.size() == 3 && number.exponent == 0 && !number.whole.empty() &&
         number.whole.size() <= 3 && number.whole[0] != '0';
}

struct DecimalVotes {
  size_t commas = 0;
  size_t points = 0;
  size_t doubtful_points = 0;
  size_t numbers = 0;
  size_t others = 0;
  std::string_view doubtful_comma;

  void add(std::string_view cell) {
    if (is_usually_missing(cell)) return;
    const char mark = cell.find(',') != std::string_view::npos ? ',' : '.';
    const std::optional<DecimalText> number = DecimalText::scan(cell, mark);
    ++(number ? numbers : others);
    if (!number || number->fraction.empty()) return;
    if (!may_group_digits(*number)) {
      ++(mark == ',' ? commas : points);
    } else if (mark == ',') {
      doubtful_comma = cell;
    } else {
      ++doubtful_points;
    }
  }
};

}  // namespace

char detect_delimiter(std::string_view head, Framing framing, const SchemaData& schema) {
  framing.syntax.trim = schema.dialect.trim.value_or(true);
  std::vector<Candidate> candidates;
  const auto consider = [&](char delimiter) {
    if (head.find(delimiter) == std::string_view::npos) return;
    if (framing.syntax.quoting && delimiter == framing.syntax.quote) return;
    framing.syntax.delimiter = delimiter;
    Sample sample(head, framing, 1);
    const Sample::Vote vote = sample.usual_width(2);
    if (vote.rows != 0) candidates.push_back({std::move(sample), vote});
  };
  const auto separates_lists = [&](char c) {
    return std::ranges::any_of(schema.fields,
                               [&](const Field& f) { return f.list && f.list->separator == c; });
  };
  for (const char delimiter : {',', '\t', ';', '|', '\x01'}) {
    // A list's separator is the delimiter too only where quotes tell them apart.
    if (!separates_lists(delimiter) || head.find(framing.syntax.quote) != std::string_view::npos ||
        (delimiter == ',' && least_width(schema) > 1)) {
      consider(delimiter);
    }
  }
  const Dialect& dialect = schema.dialect;
  const bool needs_several =
      dialect.width.value_or(1) > 1 || (dialect.names && dialect.names->size() > 1) ||
      (!is_inferring(schema) && (least_width(schema) > 1 || column_names_used(schema).size() > 1));
  const auto steady = [](const Candidate& c) { return c.is_steady(); };
  if (std::ranges::none_of(candidates, steady) && !separates_lists(' ')) {
    // Prose has spaces too, so they must split every row alike.
    consider(' ');
    if (!candidates.empty() && candidates.back().delimiter() == ' ') {
      const Candidate& c = candidates.back();
      const bool even = c.vote.first_row == 0 && 10 * c.vote.rows >= 8 * c.sample.size();
      if (!needs_several && !(even && c.has_values())) candidates.pop_back();
    }
  }
  if (!needs_several && std::ranges::none_of(candidates, steady)) candidates.clear();
  prefer(candidates, steady);
  if (candidates.empty()) return dialect.decimal == ',' || separates_lists(',') ? '\t' : ',';
  if (dialect.decimal == ',')
    prefer(candidates, [](const Candidate& c) { return c.delimiter() != ','; });
  return choose(std::move(candidates), schema);
}

bool detect_trim(const Sample& sample, size_t first) {
  if (!sample.holds(' ') && (sample.syntax.delimiter == '\t' || !sample.holds('\t'))) return false;
  Syntax syntax = sample.syntax;
  syntax.trim = true;
  size_t padded = 0;
  size_t bare = 0;
  std::vector<RawCell> cells;
  for (size_t row = first; row < sample.size(); ++row) {
    const std::string_view record = sample.records.text[row];
    split_record(record, syntax, Grammar::standard, kMostColumns, false, cells);
    for (size_t i = 1; i < cells.size(); ++i) {
      if (cells[i].begin == cells[i].end) continue;
      const char before = record[cells[i - 1].next];
      const char after = record[std::min(cells[i].next - 1, record.size()) - 1];
      ++(syntax.is_padding(before) || syntax.is_padding(after) ? padded : bare);
    }
    if (padded == 0 && bare >= 64) break;
  }
  return padded != 0 && padded >= 4 * bare;
}

std::optional<char> detect_decimal(const Sample& sample, size_t first, const Positions* columns) {
  if (sample.syntax.delimiter == ',' || !sample.holds(',')) return std::nullopt;
  std::vector<DecimalVotes> votes;
  for (size_t row = first; row < sample.size(); ++row) {
    const std::vector<std::string_view> cells = sample.cells(row);
    votes.resize(std::max(votes.size(), cells.size()));
    for (size_t i = 0; i < (columns != nullptr ? columns->size() : cells.size()); ++i) {
      const size_t column = columns != nullptr ? (*columns)[i] : i;
      if (column < cells.size()) votes[column].add(cells[column]);
    }
  }
  DecimalVotes all;
  for (const DecimalVotes& column : votes) {
    if (columns == nullptr && 4 * column.others > column.numbers) continue;
    all.commas += column.commas;
    all.points += column.points;
    all.doubtful_points += column.doubtful_points;
    if (!column.doubtful_comma.empty()) all.doubtful_comma = column.doubtful_comma;
  }
  if (all.commas > all.points) return ',';
  if (all.points != 0) return '.';
  if (all.doubtful_comma.empty())
    return all.doubtful_points != 0 ? std::optional('.') : std::nullopt;
  throw std::invalid_argument(
      concat(shown(all.doubtful_comma),
             " may have a decimal comma or grouped digits; set decimal=\",\" or decimal=\".\""));
}

std::optional<size_t> find_names(const Sample& sample, std::span<const std::string_view> names,
                                 size_t rows) {
  for (size_t row = 0; row < std::min(rows, sample.size()); ++row) {
    if (sample.width(row) == 0) continue;
    const std::vector<std::string> header = sample.names(row);
    NameIndex index(header);
    if (std::ranges::all_of(names,
                            [&](std::string_view name) { return index.find(name).has_value(); }))
      return row;
  }
  return std::nullopt;
}

}  // namespace rowcast
