#include "detect/header.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/times.h"
#include "detect/dialect.h"

namespace rowcast {
namespace {

constexpr size_t kLongestTitle = 32;

// Counts the cells of each kind.
class Tally {
 public:
  void add(CellKind kind) { ++counts_[static_cast<size_t>(kind)]; }
  size_t operator[](CellKind kind) const { return counts_[static_cast<size_t>(kind)]; }
  [[nodiscard]] size_t filled() const { return counts_[1] + counts_[2] + counts_[3] + counts_[4]; }

 private:
  std::array<size_t, 5> counts_{};
};

Tally tally_row(const Sample& sample, size_t row) {
  Tally tally;
  for (const std::string_view cell : sample.cells(row)) tally.add(sample.kind_of(cell));
  return tally;
}

// Tallies of one row's cells, by what the column below each one holds: numbers, other non-words
// such as dates, or only missing values.
struct Tops {
  Tally of_numbers;
  Tally of_others;
  Tally of_gaps;
};

Tops tally_tops(const Sample& sample, size_t row) {
  const std::vector<std::string_view> top = sample.cells(row);
  std::vector<Tally> columns(top.size());
  for (size_t below = row + 1; below < sample.size(); ++below) {
    const std::vector<std::string_view> cells = sample.cells(below);
    for (size_t i = 0; i < std::min(cells.size(), top.size()); ++i)
      columns[i].add(sample.kind_of(cells[i]));
  }
  Tops tops;
  for (size_t i = 0; i < top.size(); ++i) {
    const Tally& column = columns[i];
    if (column[CellKind::value] > column[CellKind::word] + column[CellKind::other]) {
      tops.of_numbers.add(sample.kind_of(top[i]));
    } else if (column[CellKind::other] != 0 && column[CellKind::word] == 0) {
      tops.of_others.add(sample.kind_of(top[i]));
    } else if (column.filled() == column[CellKind::missing]) {
      tops.of_gaps.add(sample.kind_of(top[i]));
    }
  }
  return tops;
}

// A title is one or more rows that are not the table's shape, above a header or a blank line.
size_t count_title_rows(const Sample& sample, bool may_have_header) {
  const Sample::Vote several = sample.usual_width(2);
  const size_t width = several.rows >= 2 || 2 * several.rows >= sample.size() ? several.width : 1;
  bool lone_words = true;
  bool narrow = true;
  for (size_t row = 0; row < std::min(sample.size() - 1, kLongestTitle); ++row) {
    const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
    if (sample.width(row) == width && std::ranges::count_if(sample.cells(row), is_filled) > 1)
      break;
    const Tally above = tally_row(sample, row);
    if (sample.width(row) == width && above[CellKind::value] != 0) break;
    lone_words &= above.filled() == 1 && above[CellKind::value] == 0;
    narrow &= sample.width(row) != width;
    const Tally next = tally_row(sample, row + 1);
    if (sample.width(row + 1) != width || (width > 1 && next.filled() < 2)) continue;

    const bool gap = sample.records.lines[row + 1] > sample.records.lines[row] + 1;
    const bool wordy = may_have_header && next[CellKind::value] == 0 && next[CellKind::word] != 0;
    const bool tops_numbers = wordy && tally_tops(sample, row + 1).of_numbers[CellKind::word] != 0;
    if (width == 1 ? gap && tops_numbers
                   : tops_numbers || (gap && (narrow || wordy) && (lone_words || wordy))) {
      return row + 1;
    }
    if (wordy && narrow && lone_words) return row + 1;
    // A spreadsheet pads its title with delimiters. A word above numbers shows that it is no data
    // row.
    if (width > 1 && gap && lone_words && tally_tops(sample, 0).of_numbers[CellKind::word] != 0)
      return row + 1;
  }
  return 0;
}

// Whether the row is a header, judged by the schema's numeric columns. Nothing if it has none.
std::optional<bool> has_words_for_numbers(const Sample& sample, size_t row,
                                          const SchemaData& schema) {
  const std::vector<std::string_view> cells = sample.cells(row);
  const auto width = static_cast<uint32_t>(cells.size());
  const auto& names = schema.dialect.names;
  if (width < least_width(schema) ||
      (names ? names->size() != width : !column_names_used(schema).empty())) {
    return std::nullopt;
  }
  const std::vector<ColumnNumbers> bound =
      bind_columns(schema, width, names ? *names : std::span<const std::string>());
  Tally tally;
  bool any = false;
  for (size_t i = 0; i < bound.size(); ++i) {
    const Field& field = schema.fields[i];
    const bool is_decimal = holds_numbers(field) && field.base == 10;
    if (!is_decimal && (holds_words(field) || field.list)) continue;
    for (const uint32_t column : bound[i]) {
      if (column == kOutside) continue;
      any = true;
      const bool listed =
          field.na && !cells[column].empty() && is_missing(cells[column], field, schema.grammar);
      const bool fits =
          !is_decimal &&
          (field.base == 16 ? parse_hex(cells[column], DType::uint64).fault == NumberFault::none
                            : parse_time(cells[column], field).has_value());
      if (fits && !listed) return false;
      const CellKind kind = listed ? CellKind::missing : kind_of_cell(cells[column]);
      if (kind == CellKind::value ||
          (field.dtype == DType::boolean && is_bool_letter(cells[column])))
        return false;
      // pandas leaves the name of its index, the first column, blank.
      if (kind != CellKind::empty || column != 0) tally.add(kind);
    }
  }
  if (!any) return std::nullopt;
  const size_t gaps = tally[CellKind::empty] + tally[CellKind::missing];
  return tally[CellKind::word] > gaps;
}

// Whether the row is a header, judged by the file alone. Nothing if all of its columns are text.
std::optional<bool> has_words_above_numbers(const Sample& sample, size_t row) {
  const Tops tops = tally_tops(sample, row);
  const size_t words = tops.of_numbers[CellKind::word];
  const size_t values = tops.of_numbers[CellKind::value];
  if (words != 0 && values != 0) {
    throw std::invalid_argument(
        "the first row has both words and numbers above columns of numbers; set header=True or "
        "header=False");
  }
  if (words != 0 || values != 0) return words != 0;
  if (tops.of_others[CellKind::word] != 0) return true;
  if (tops.of_gaps[CellKind::value] != 0) return false;
  if (tops.of_numbers.filled() + tops.of_numbers[CellKind::empty] != 0 &&
      tops.of_numbers[CellKind::other] == 0) {
    // The row has only gaps above the numbers. It can be a header only if its one gap is the blank
    // name of an index.
    const Tally top = tally_row(sample, row);
    if (!sample.cells(row)[0].empty() || top[CellKind::word] + 1 != sample.width(row)) return false;
  }
  return std::nullopt;
}

}  // namespace

TableStart find_table_start(const Sample& sample, const SchemaData& schema) {
  const Dialect& dialect = schema.dialect;
  const bool inferring = is_inferring(schema);
  const bool may_have_header = dialect.header.value_or(true);
  std::vector<std::string_view> names;
  if (!inferring) names = column_names_used(schema);
  const bool by_name = !names.empty();
  if (!by_name && dialect.names) names.assign(dialect.names->begin(), dialect.names->end());
  if (may_have_header && !names.empty()) {
    const std::optional<size_t> row =
        find_names(sample, names, dialect.skip_rows ? 1 : kLongestTitle);
    // Blank cells get names such as "column_0" too, so matching only those does not prove a header.
    const bool made_up = std::ranges::all_of(
        names, [](std::string_view name) { return name.starts_with("column_"); });
    if (row && !made_up) return {*row, true};
  }

  const size_t row =
      dialect.skip_rows || sample.syntax.uneven ? 0 : count_title_rows(sample, may_have_header);
  if (dialect.header) return {row, *dialect.header};
  if (sample.width(row) == 0) return {row, false};
  std::optional<bool> header =
      inferring ? std::nullopt : has_words_for_numbers(sample, row, schema);
  if (!header) header = has_words_above_numbers(sample, row);
  if (header) {
    if (!*header) return {row, false, Guess::has_numbers};
    // Under union a header need not have the schema's names, and nothing else could find them.
    // A schema that reads only paths is as sure of the file as one that is inferred.
    const bool reads_only_paths = !by_name && std::ranges::all_of(schema.fields, is_all_named);
    const bool is_guess = ((!inferring && !reads_only_paths) || dialect.names) &&
                          !(dialect.unites == true && (by_name || inferring));
    return {row, true, is_guess ? Guess::has_words : Guess::none};
  }
  if (dialect.names) return {row, false};
  if (inferring || by_name) return {row, true, inferring ? Guess::all_text : Guess::none};
  if (sample.width(row) < least_width(schema)) return {row, false};
  throw std::invalid_argument(
      "all columns are text, so the first row may or may not be a header; set header=True or "
      "header=False");
}

}  // namespace rowcast
