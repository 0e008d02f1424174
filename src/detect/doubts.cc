#include "detect/doubts.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "detect/dialect.h"

namespace rowcast {
namespace {

using Row = std::vector<std::string_view>;

constexpr size_t kRowsCompared = 16;

// The first row of the table, and some below it of the same width.
struct Top {
  Top(const Sample& sample, size_t row) : cells(sample.cells(row)) {
    for (++row; row < sample.size() && below.size() < kRowsCompared; ++row) {
      if (sample.width(row) == cells.size()) below.push_back(sample.cells(row));
    }
  }

  template <class Test>
  [[nodiscard]] size_t count_below(size_t column, Test test) const {
    return std::ranges::count_if(below, [&](const Row& row) { return test(row[column]); });
  }

  Row cells;
  std::vector<Row> below;
};

std::optional<int64_t> small_integer(std::string_view cell) {
  if (cell.empty() || cell.size() > 9 || !std::ranges::all_of(cell, is_digit)) return std::nullopt;
  return std::stoll(std::string(cell));
}

// Column names may be numbers: years, ids, or the positions that pandas writes. Such names rise
// from left to right, and differ from the values below them.
bool has_numbers_for_names(const Sample& sample, size_t row) {
  const Row cells = sample.cells(row);
  std::vector<size_t> columns;
  int64_t last = -1;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (kind_of_cell(cells[i]) != CellKind::value) continue;
    const int64_t number = small_integer(cells[i]).value_or(-1);
    if (number <= std::exchange(last, number)) return false;
    columns.push_back(i);
  }
  const Top top(sample, row);
  if (columns.size() < 2 || top.below.size() < 2) return false;
  const auto is_year = [](std::string_view cell) {
    return std::abs(small_integer(cell).value_or(0) - 2000) < 200;
  };
  const auto is_decimal = [](std::string_view cell) {
    return !DecimalText::scan(cell, '.').value_or(DecimalText()).is_integer_text ||
           !DecimalText::scan(cell, ',').value_or(DecimalText()).is_integer_text;
  };
  const auto is_unlike = [&](size_t column) {
    return 2 * top.count_below(column, is_decimal) > top.below.size() ||
           (is_year(cells[column]) && top.count_below(column, is_year) == 0);
  };
  const auto counts_up = [&](const Row& each) {
    const int64_t first =
        small_integer(each[columns[0]]).value_or(-9) - static_cast<int64_t>(columns[0]);
    return std::ranges::all_of(columns, [&](size_t i) {
      return small_integer(each[i]) == first + static_cast<int64_t>(i);
    });
  };
  const bool are_positions =
      cells[columns[0]] == "0" && counts_up(cells) && std::ranges::none_of(top.below, counts_up);
  return (are_positions && (columns.size() >= 4 || cells[0].empty())) ||
         std::ranges::all_of(columns, is_unlike);
}

// Whether a word stands above numbers in a column that the schema does not read. In a column that
// it reads, the word would be an error.
bool has_unread_word_above_numbers(const Sample& sample, size_t row, const RecordShape& shape,
                                   const SchemaData& schema) {
  if (is_inferring(schema) || sample.width(row) != shape.width) return false;
  const Row cells = sample.cells(row);
  const auto is_word = [](std::string_view cell) { return kind_of_cell(cell) == CellKind::word; };
  if (std::ranges::none_of(cells, is_word)) return false;
  std::vector<bool> is_read(shape.width);
  for (const ColumnNumbers& taken : bind_columns(schema, shape.width, shape.names)) {
    for (const uint32_t column : taken) {
      if (column != kOutside) is_read[column] = true;
    }
  }
  std::optional<Top> top;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (is_read[i] || !is_word(cells[i])) continue;
    if (!top) top.emplace(sample, row);
    const size_t numbers = top->count_below(
        i, [](std::string_view cell) { return kind_of_cell(cell) == CellKind::value; });
    if (numbers >= 2 && numbers == top->below.size()) return true;
  }
  return false;
}

// Whether the first row looks like data. Real names are short and plain, and do not recur below.
bool resembles_rows(const Top& top) {
  const auto is_unlike_name = [](std::string_view cell) {
    return cell.size() > 40 || std::ranges::count(cell, ' ') > 3 ||
           cell.find_first_of("./:@!?\\") != std::string_view::npos;
  };
  for (size_t i = 0; i < top.cells.size(); ++i) {
    const std::string_view name = top.cells[i];
    if (!name.empty() &&
        top.count_below(i, [&](std::string_view cell) { return cell == name; }) != 0)
      return true;
    if (is_unlike_name(name) && 2 * top.count_below(i, is_unlike_name) > top.below.size())
      return true;
  }
  return false;
}

// A spreadsheet pads its title with delimiters.
bool is_padded_title(const Sample& sample, size_t row) {
  const Row cells = sample.cells(row);
  const auto is_word = [](std::string_view cell) { return kind_of_cell(cell) == CellKind::word; };
  const auto blanks_in = [](const Row& each) {
    return static_cast<size_t>(std::ranges::count(each, ""));
  };
  if (2 * blanks_in(cells) < cells.size() + (cells[0].empty() ? 1 : 0)) return false;
  // The title may have several lines.
  for (++row; row < sample.size() && blanks_in(sample.cells(row)) + 1 >= cells.size();) ++row;
  return row < sample.size() && std::ranges::all_of(sample.cells(row), is_word);
}

std::optional<std::string> doubt_first_row(const Sample& sample, const TableStart& start,
                                           const RecordShape& shape, const SchemaData& schema) {
  const std::string_view as_header = " as a header";
  if (start.guess == Guess::has_words)
    return concat(as_header, ", since it has words where numbers belong; set header= to settle it");
  if (start.header && !schema.dialect.skip_rows && is_inferring(schema) &&
      is_padded_title(sample, start.row))
    return concat(as_header, ", though most of it is blank; if it is a title, set skip_rows=");
  if (start.guess == Guess::all_text && resembles_rows(Top(sample, start.row)))
    return concat(as_header, ", though it resembles the rows below it; set header= to settle it");
  if (start.guess == Guess::has_numbers &&
      (has_numbers_for_names(sample, start.row) ||
       has_unread_word_above_numbers(sample, start.row, shape, schema)))
    return " as data, though it is unlike the rows below it; set header= to settle it";
  return std::nullopt;
}

// A delimiter that would split most rows of a one-column file into several values.
std::optional<std::string> likely_delimiter(const Sample& sample, size_t first) {
  for (const std::string_view delimiter : {",", "\t", ";", "|", "::", ":", "^", "~", "\\s+"}) {
    if (!sample.holds(delimiter == kSpaces ? ' ' : delimiter[0])) continue;
    Syntax syntax = sample.syntax;
    syntax.set_delimiter(delimiter);
    syntax.encoding.clear();
    const Sample split(sample.records, syntax);
    size_t rows = 0;
    for (size_t row = first; row < split.size(); ++row) {
      const Row cells = split.cells(row);
      // A pair such as "12:0.5" counts as a value too.
      const size_t values = std::ranges::count_if(cells, [](std::string_view cell) {
        return kind_of_cell(cell.substr(cell.find(':') + 1)) == CellKind::value;
      });
      // A time of day has colons.
      const bool is_time =
          sample.holds(':') && cells.size() <= 3 && (delimiter == ":" || delimiter == kSpaces);
      const bool is_number = kind_of_cell(sample.records.text[row]) == CellKind::value;
      rows += cells.size() > 1 && 2 * values >= cells.size() && !is_time && !is_number ? 1 : 0;
    }
    if (2 * rows > split.size() - first) return std::string(delimiter);
  }
  return std::nullopt;
}

}  // namespace

void find_doubts(Detected& found, const Sample& sample, const TableStart& start,
                 const SchemaData& schema) {
  if (is_tensorflow(schema.grammar)) return;
  const auto add = [&](Doubt kind, size_t row, const auto&... problem) {
    found.doubts.push_back({kind, sample.records.lines[row], concat(problem...)});
  };
  if (start.row != 0) {
    add(Doubt::title, 0, "passed over ", shown(sample.records.text[0]),
        start.row > 1 ? " and what follows it" : "", " as a title; set skip_rows=", found.skip_rows,
        " if it is one, or skip_rows=0 if not");
  }
  const size_t data = start.row + (start.header ? 1 : 0);
  if (found.shape.width == 1 && is_inferring(schema) && !delimiter_of(schema.dialect)) {
    if (const std::optional<std::string> delimiter = likely_delimiter(sample, data)) {
      add(Doubt::one_column, data, "read ", shown(sample.records.text[data]),
          " as one cell; if it is several, set delimiter=", *delimiter == kSpaces ? "r" : "",
          shown(*delimiter), ", and uneven=True if rows differ in length");
      return;
    }
  }
  // One warning is enough for the top of a file.
  if (const auto problem = start.row == 0 || start.guess == Guess::has_words
                               ? doubt_first_row(sample, start, found.shape, schema)
                               : std::nullopt)
    add(Doubt::header, start.row, "read ", shown(sample.records.text[start.row]), *problem);
  if (schema.dropped && found.shape.width >= schema.dropped->second && !schema.dialect.width &&
      !schema.dialect.names) {
    add(Doubt::dropped_column, start.row, "the schema is for text that lacks ",
        shown(schema.dropped->first), ", but this has ", found.shape.width,
        " columns, so it may be read into another field; use the schema as it was before "
        "without(), or set width=");
  }
}

std::optional<Notice> compare_files(const FileLayout& first, const FileLayout& later,
                                    const SchemaData& schema) {
  if (first.plan == later.plan || is_tensorflow(schema.grammar)) return std::nullopt;
  const uint64_t line = later.dialect.skip_rows.value_or(0) + 1;
  const std::vector<std::string>& names = later.plan->shape.names;
  const std::vector<std::string>& first_names = first.plan->shape.names;
  if (first.dialect.header == true && later.dialect.header == true) {
    for (size_t i = 0; i < later.plan->positions.size(); ++i) {
      const ColumnNumbers& taken = later.plan->positions[i];
      for (size_t at = 0; at < taken.size() && at < first.plan->positions[i].size(); ++at) {
        if (taken[at] == kOutside || first.plan->positions[i][at] == kOutside) continue;
        const std::string& expected = first_names[first.plan->positions[i][at]];
        if (lowercase(names[taken[at]]) == lowercase(expected)) continue;
        return Notice{Doubt::other_header, line,
                      concat("column ", taken[at], " is named ", shown(names[taken[at]]),
                             " here and ", shown(expected),
                             " in the first file, and is taken by position; name the columns in "
                             "the schema, or set header=False and skip_rows=")};
      }
    }
  }
  if (first.dialect.trim != later.dialect.trim && first.has_padding && later.has_padding &&
      std::ranges::any_of(schema.fields, holds_words)) {
    return Notice{
        Doubt::other_trim, line,
        concat("spaces around cells are ", later.dialect.trim == true ? "removed" : "kept",
               " here, unlike in the first file; set trim= to read all alike")};
  }
  return std::nullopt;
}

bool joins_rows(std::string_view record, const RecordShape& shape,
                std::span<const uint32_t> numbers) {
  size_t end = record.find('\n');
  if (end == std::string_view::npos || shape.width < 2) return false;
  // Comma-separated files are usually quoted correctly, and prose has commas of its own.
  if (numbers.empty() && shape.syntax.delimiter == ',') return false;
  // The second line of prose starts with a word, whereas a row would start with a number.
  if (!numbers.empty() && numbers[0] == 0 && shape.syntax.is_usual()) {
    const std::string_view rest = record.substr(end + 1);
    const std::string_view first = strip_spaces(rest.substr(0, rest.find(shape.syntax.delimiter)));
    if (first.find(' ') != std::string_view::npos || kind_of_cell(first) > CellKind::value)
      return false;
  }
  // A quick test rules out most multi-line cells: the last line has too few delimiters.
  if (!shape.syntax.spaced && static_cast<size_t>(std::ranges::count(
                                  record.substr(record.rfind('\n')), shape.syntax.delimiter)) +
                                      1 <
                                  shape.width)
    return false;
  Syntax syntax = shape.syntax;
  syntax.quoting = false;
  std::vector<RawCell> cells;
  for (size_t start = 0; start < record.size(); start = end + 1) {
    end = std::min(record.find('\n', start), record.size());
    const std::string_view line = record.substr(start, end - start);
    if (split_record(line, syntax, Grammar::standard, shape.width, true, cells) != shape.width)
      return false;
    for (const uint32_t column : numbers) {
      if (kind_of_cell(strip_spaces(line.substr(
              cells[column].begin, cells[column].end - cells[column].begin))) > CellKind::value)
        return false;
    }
  }
  return true;
}

Notice joined_rows_notice(uint64_t line, std::string_view record) {
  return {Doubt::joined_rows, line,
          concat("quotes join ", std::ranges::count(record, '\n') + 1,
                 " lines into one record, though each is a whole row: ", shown(record),
                 R"(; set quote="" if quotes are plain text, or quote='"' if not)")};
}

}  // namespace rowcast
