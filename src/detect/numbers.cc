#include "detect/numbers.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/text.h"
#include "decode/errors/advice.h"
#include "decode/scalar/numbers.h"
#include "decode/tile.h"
#include "detect/dialect.h"
#include "schema/require.h"

namespace rowcast {
namespace {

bool may_group_digits(const DecimalText& number) {
  return number.fraction.size() == 3 && number.exponent == 0 && !number.whole.empty() &&
         number.whole.size() <= 3 && number.whole[0] != '0';
}

// The columns that the schema reads as numbers. Nothing if it has a comma-separated list of
// numbers, which rules out a decimal comma.
std::optional<ColumnNumbers> number_columns(const RecordShape& shape, const SchemaData& schema) {
  const std::vector<ColumnNumbers> bound = bind_columns(schema, shape.width, shape.names);
  ColumnNumbers numbers;
  for (size_t i = 0; i < bound.size(); ++i) {
    const Field& field = schema.fields[i];
    if (field.list && field.list->separator == ',' && field.list->has_separator &&
        holds_numbers(field))
      return std::nullopt;
    if (field.kind == Field::Kind::number && field.base == 10 && !field.list)
      std::ranges::remove_copy(bound[i], std::back_inserter(numbers), kOutside);
  }
  return numbers;
}

// Returns the first cell such as 1.234 if every point could group digits, and otherwise nothing.
// Most files settle this at their first decimal.
std::string_view only_doubtful_point(const Sample& sample, size_t first) {
  std::string_view doubtful;
  for (size_t row = first; row < sample.size(); ++row) {
    if (sample.records.text[row].find('.') == std::string_view::npos) continue;
    for (const std::string_view cell : sample.cells(row)) {
      const std::optional<DecimalText> number = DecimalText::scan(cell, '.');
      if (!number || number->fraction.empty()) continue;
      if (!may_group_digits(*number)) return {};
      if (doubtful.empty()) doubtful = cell;
    }
  }
  return doubtful;
}

// A column that is not read as numbers may still show the file's decimal comma, as in "12,50 €".
std::string_view comma_in_amounts(const Sample& sample, size_t first) {
  constexpr size_t kLongestUnit = 5;
  std::vector<size_t> counts;
  for (size_t row = first; row < sample.size(); ++row) {
    const std::vector<std::string_view> cells = sample.cells(row);
    counts.resize(std::max(counts.size(), cells.size()));
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].find(',') == std::string_view::npos) continue;
      const std::string_view digits = strip_to_digits(cells[i]);
      const std::optional<DecimalText> number = DecimalText::scan(digits, ',');
      if (number && !number->fraction.empty() && !may_group_digits(*number) &&
          cells[i].size() <= digits.size() + kLongestUnit &&
          2 * ++counts[i] > sample.size() - first)
        return cells[i];
    }
  }
  return {};
}

void doubt_points(Detected& found, const Sample& sample, size_t first) {
  const bool is_split_by_commas = found.shape.syntax.written_delimiter() == ",";
  if (!sample.holds('.') || (is_split_by_commas && !sample.holds(found.shape.syntax.quote))) return;
  const std::string_view point = only_doubtful_point(sample, first);
  if (point.empty()) return;
  if (!is_split_by_commas) found.doubtful_point = point;
  if (const std::string_view comma = comma_in_amounts(sample, first); !comma.empty()) {
    found.doubts.push_back(
        {Doubt::other_decimal, sample.records.lines[first],
         concat(shown(point), " is read with a decimal point, but ", shown(comma),
                " has a decimal comma, so the point may group thousands; set decimal=")});
  }
}

// Whether one column's cells or list items have fractions, and the first integer that float32
// rounds.
struct Integers {
  void add(std::string_view text, size_t row) {
    constexpr std::string_view kDigits = "0123456789";
    has_fractions |= text.find_first_of(".eE") != std::string_view::npos;
    for (size_t at = 0;
         rounded.empty() && (at = text.find_first_of(kDigits, at)) != std::string_view::npos;) {
      const std::string_view digits = text.substr(at, text.find_first_not_of(kDigits, at) - at);
      at += digits.size();
      uint64_t value = 0;
      std::from_chars(digits.begin(), digits.end(), value);
      // float32 has 24 significant bits.
      if (value != 0 && value >> std::countr_zero(value) >> 24 != 0)
        std::tie(rounded, its_row) = std::pair(digits, row);
    }
  }

  bool has_fractions = false;
  std::string rounded;
  size_t its_row = 0;
};

bool has_long_number(std::string_view text) {
  size_t run = 0;
  return std::ranges::any_of(text, [&](char c) { return (run = is_digit(c) ? run + 1 : 0) == 8; });
}

void add_items(Integers& seen, const Tile& tile, std::string_view cell, Nested nested, size_t row) {
  if (nested.nesting == kScalar) return seen.add(cell, row);
  const ItemList& items = tile.found.items[nested.list];
  const Cells cells = items.cells.cells(tile.found.all.text, items.count);
  for (uint32_t i = nested.first; i < nested.first + nested.count; ++i)
    add_items(seen, tile, cells[i], items.has_lists ? items.nested[i] : Nested(), row);
}

}  // namespace

void DecimalVotes::add(std::string_view cell, size_t row) {
  if (is_usually_missing(cell)) return;
  const char mark = cell.find(',') != std::string_view::npos ? ',' : '.';
  const std::optional<DecimalText> number = DecimalText::scan(cell, mark);
  const bool is_grouped = !number && mark == ',' && has_grouped_digits(cell, ',');
  ++(number || is_grouped ? numbers : others);
  has_lists |= !number && !is_grouped && std::ranges::count(cell, ',') > 1 &&
               cell.find_first_not_of("0123456789,") == std::string_view::npos;
  if (!is_grouped && (!number || number->fraction.empty())) return;
  const bool is_sure = is_grouped || !may_group_digits(*number);
  if (mark == '.') {
    ++(is_sure ? points : doubtful_points);
  } else if ((is_sure ? commas : doubtful_commas)++ == 0) {
    (is_sure ? comma : doubtful_comma) = {cell, row};
  }
}

void DecimalVotes::merge(const DecimalVotes& other) {
  if (commas == 0) comma = other.comma;
  if (doubtful_commas == 0) doubtful_comma = other.doubtful_comma;
  commas += other.commas;
  points += other.points;
  doubtful_commas += other.doubtful_commas;
  doubtful_points += other.doubtful_points;
  // Columns of whole numbers say nothing of how common commas are.
  if (other.commas != 0) numbers += other.numbers;
}

std::optional<char> DecimalVotes::sure_mark() const {
  return commas > points ? ',' : points != 0 ? std::optional('.') : std::nullopt;
}

bool DecimalVotes::is_thin(const Syntax& syntax) const {
  // Among true decimals with up to three places, a tenth would have fewer, and so be unambiguous.
  if (doubtful_commas > (commas <= 2 ? 4 : 16) * commas) return true;
  // A semicolon delimiter is itself evidence of decimal commas.
  return syntax.delimiter != ';' && commas <= 2 && numbers > 8 * commas;
}

DecimalVotes count_decimal_votes(const Sample& sample, size_t first, const ColumnNumbers* columns) {
  std::vector<DecimalVotes> votes;
  for (size_t row = first; row < sample.size(); ++row) {
    const std::vector<std::string_view> cells = sample.cells(row);
    votes.resize(std::max(votes.size(), cells.size()));
    for (size_t i = 0; i < (columns != nullptr ? columns->size() : cells.size()); ++i) {
      const size_t column = columns != nullptr ? (*columns)[i] : i;
      if (column < cells.size()) votes[column].add(cells[column], row);
    }
  }
  DecimalVotes all;
  for (const DecimalVotes& column : votes) {
    if (columns != nullptr || (4 * column.others <= column.numbers && !column.has_lists))
      all.merge(column);
  }
  return all;
}

void find_decimal(Detected& found, const Sample& sample, size_t first, const SchemaData& schema) {
  const Syntax& syntax = found.shape.syntax;
  found.decimal = schema.dialect.decimal;
  if (found.decimal) return;
  if (syntax.written_delimiter() != "," && sample.holds(',')) {
    DecimalVotes own;
    if (!is_inferring(schema)) {
      const std::optional<ColumnNumbers> numbers = number_columns(found.shape, schema);
      if (!numbers) found.decimal = '.';
      if (!numbers || numbers->empty()) return;
      own = count_decimal_votes(sample, first, &*numbers);
    }
    // If the schema's columns are ambiguous, all of the file's columns decide, read or not.
    DecimalVotes votes = own.sure_mark() ? own : count_decimal_votes(sample, first, nullptr);
    if (!votes.sure_mark() && !is_inferring(schema)) votes = own;
    found.decimal = votes.sure_mark();
    require(found.decimal || votes.doubtful_commas == 0, shown(votes.doubtful_comma.cell),
            R"( may have a decimal comma or grouped digits; set decimal="," or decimal=".")");
    const bool matters = is_inferring(schema) || own.commas + own.doubtful_commas != 0;
    if (found.decimal == ',' && matters && votes.is_thin(syntax) &&
        count_decimal_votes(sample, first, nullptr).commas <= votes.commas)
      found.doubts.push_back(
          thin_comma_notice(sample.records.lines[votes.comma.row], votes.comma.cell));
  }
  if (!found.decimal && !is_tensorflow(schema.grammar)) doubt_points(found, sample, first);
}

Notice thin_comma_notice(uint64_t line, std::string_view cell) {
  return {
      Doubt::decimal_comma, line,
      concat(
          "commas are read as decimal marks, on little more evidence than ", shown(cell),
          R"(; set decimal="," if they are, or decimal="." if they group digits or separate items)")};
}

Notice other_decimal_notice(const FileLayout& with_point, const FileLayout& with_comma) {
  return {Doubt::other_decimal, with_point.data_start.line,
          concat(shown(with_point.doubtful_point), " is read with a decimal point, but ",
                 printable(with_comma.name),
                 " has decimal commas, so the point may group digits; set decimal=")};
}

std::optional<Notice> doubt_integers(const Plan& plan, std::string_view head, bool is_all,
                                     const FileLayout& layout) {
  constexpr size_t kMostBytes = size_t{64} << 10;
  const std::vector<Field>& fields = plan.schema->fields;
  const auto may_round = [&](const Field& field) {
    return field.kind == Field::Kind::number && pairs_of(field) == nullptr &&
           std::ranges::binary_search(plan.schema->untyped, &field - fields.data());
  };
  if (plan.grammar() != Grammar::standard || std::ranges::none_of(fields, may_round) ||
      !has_long_number(head.substr(0, kMostBytes)))
    return std::nullopt;
  Records records;
  uint64_t line = layout.data_start.line;
  frame(head, is_all && !layout.framing.array_path, layout.framing, line, records,
        {.bytes = kMostBytes, .records = 64});
  const Sample sample(std::move(records), plan.shape.syntax);
  std::vector<Integers> columns(plan.tile_width());
  Tile tile;
  for (size_t row = 0; row < sample.size(); ++row) {
    if (!tile.load_one(plan, without_line_end(sample.records.text[row], plan.grammar()))) continue;
    for (size_t i = 0; i < fields.size(); ++i) {
      for (const uint32_t cell :
           may_round(fields[i]) ? plan.positions[i] : std::span<const uint32_t>()) {
        if (cell == kOutside) continue;
        const std::string_view text = tile.found.all[cell];
        columns[cell].has_fractions |=
            plan.shape.syntax.decimal == ',' && text.find(',') != std::string_view::npos;
        if (columns[cell].has_fractions) continue;
        if (fields[i].list || !is_missing(text, fields[i], plan.grammar()))
          add_items(columns[cell], tile, text,
                    tile.found.nested.empty() ? Nested() : tile.found.nested[cell], row);
      }
    }
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const uint32_t cell : plan.positions[i]) {
      if (cell == kOutside) continue;
      const auto& [has_fractions, rounded, row] = columns[cell];
      if (has_fractions || rounded.empty() || !may_round(fields[i])) continue;
      return Notice{
          Doubt::long_integer, sample.records.lines[row],
          concat("field ", shown(fields[i].name), " is float32, which rounds integers such as ",
                 shown(rounded),
                 R"(; set its dtype to "int64" or "float64", or to "float32" if that is meant)")};
    }
  }
  return std::nullopt;
}

}  // namespace rowcast
