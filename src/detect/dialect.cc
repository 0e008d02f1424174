#include "detect/dialect.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "decode/errors/advice.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

// A possible delimiter, with the sample as it splits it.
struct Candidate {
  Sample sample;
  Sample::Vote vote;
  size_t lines = count_lines();

  // Counts lines, since a count of rows would favour a delimiter that splits the lines inside
  // another's quoted cells.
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

  [[nodiscard]] std::string delimiter() const { return sample.syntax.written_delimiter(); }

  // Whether most rows have the same width, or nearly all of those after a title do.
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

  [[nodiscard]] bool is_mostly_values() const {
    ptrdiff_t lead = 0;
    (void)any_cell([&](std::string_view cell) {
      return lead += kind_of_cell(cell) == CellKind::value ? 1 : -1, false;
    });
    return lead >= 0;
  }

  // Whether every comma is a decimal mark, or is followed by a space as in prose.
  [[nodiscard]] bool explains_commas() const {
    return !any_cell([](std::string_view cell) {
      return cell.find(',') != cell.find(", ") && !DecimalText::scan(cell, ',');
    });
  }

  [[nodiscard]] bool splits_only_decimals() const {
    return std::ranges::all_of(std::span(sample.records.text).subspan(vote.first_row),
                               [](std::string_view record) {
                                 return DecimalText::scan(strip_spaces(record), ',').has_value();
                               });
  }

  [[nodiscard]] bool suits(const SchemaData& schema) const {
    const Dialect& dialect = schema.dialect;
    if (dialect.width || dialect.names)
      return vote.width == (dialect.names ? dialect.names->size() : dialect.width);
    if (is_inferring(schema)) return true;
    const std::vector<std::string_view> names = column_names_used(schema);
    return vote.width >= least_width(schema) && (names.empty() || dialect.unites == true ||
                                                 find_names(sample, names, vote.first_row + 1));
  }
};

// Keeps the candidates that pass, unless none does.
template <class Test>
void prefer(std::vector<Candidate>& candidates, Test test) {
  if (candidates.size() > 1 && std::ranges::any_of(candidates, test)) {
    std::erase_if(candidates, [&](const Candidate& candidate) { return !test(candidate); });
  }
}

std::string choose(std::vector<Candidate> candidates, const SchemaData& schema) {
  prefer(candidates, [&](const Candidate& c) { return c.suits(schema); });
  size_t most = 0;
  for (const Candidate& c : candidates) most = std::max(most, c.lines);
  prefer(candidates, [&](const Candidate& c) { return 10 * c.lines >= 8 * most; });
  prefer(candidates,
         [](const Candidate& c) { return c.delimiter() == "\t" || c.delimiter() == "\x01"; });
  // Prefer a candidate that splits the header too, which seldom holds the data's punctuation.
  size_t first = SIZE_MAX;
  for (const Candidate& c : candidates) first = std::min(first, c.vote.first_row);
  prefer(candidates,
         [&](const Candidate& c) { return c.vote.first_row == first && c.lines == most; });
  prefer(candidates, [](const Candidate& c) { return c.has_values(); });
  if (std::ranges::any_of(candidates, [](const Candidate& c) { return c.delimiter() == ","; })) {
    prefer(candidates,
           [](const Candidate& c) { return c.delimiter() == ";" && c.explains_commas(); });
  }
  if (candidates.size() == 1) return candidates[0].delimiter();
  throw std::invalid_argument(concat("both ", shown(candidates[0].delimiter()), " and ",
                                     shown(candidates[1].delimiter()),
                                     " split the rows evenly; set delimiter="));
}

std::optional<Candidate> try_delimiter(std::string_view head, Framing framing,
                                       std::string_view delimiter) {
  if (head.find(delimiter == kSpaces ? " " : delimiter) == std::string_view::npos)
    return std::nullopt;
  if (framing.syntax.quoting && delimiter[0] == framing.syntax.quote) return std::nullopt;
  if (delimiter != kSpaces && delimiter[0] == framing.syntax.escape) return std::nullopt;
  framing.syntax.set_delimiter(delimiter);
  Sample sample(head, framing, 1);
  const Sample::Vote vote = sample.usual_width(2);
  return vote.rows != 0 ? std::optional(Candidate{std::move(sample), vote}) : std::nullopt;
}

// Whether a positional schema expects the empty columns that splitting at single spaces leaves.
bool counts_on_empty_columns(const Candidate& single, const SchemaData& schema) {
  if (is_inferring(schema) || !column_names_used(schema).empty() || !single.suits(schema))
    return false;
  std::vector<size_t> empty(single.vote.width);
  for (size_t row = 0; row < single.sample.size(); ++row) {
    if (single.sample.width(row) != single.vote.width) return false;
    const std::vector<std::string_view> cells = single.sample.cells(row);
    for (size_t i = 0; i < cells.size(); ++i) empty[i] += cells[i].empty() ? 1 : 0;
  }
  const auto is_mixed = [&](size_t count) { return count != 0 && count != single.vote.rows; };
  const auto takes_empty = [&](const ColumnNumbers& taken) {
    return std::ranges::any_of(taken, [&](uint32_t at) { return empty[at] != 0; });
  };
  return std::ranges::none_of(empty, is_mixed) &&
         std::ranges::none_of(bind_columns(schema, static_cast<uint32_t>(empty.size()), {}),
                              takes_empty);
}

// Prefers single spaces, unless runs of spaces split the rows differently and at least as evenly.
std::optional<Candidate> try_spaces(std::string_view head, const Framing& framing,
                                    const SchemaData& schema) {
  std::optional<Candidate> single = try_delimiter(head, framing, " ");
  std::optional<Candidate> runs = try_delimiter(head, framing, kSpaces);
  if (!single || !runs) return single ? single : runs;
  const bool differ =
      runs->vote.rows != single->vote.rows || runs->vote.width != single->vote.width;
  const bool fits = runs->suits(schema) || !single->suits(schema);
  return differ && fits && runs->vote.rows >= single->vote.rows &&
                 !counts_on_empty_columns(*single, schema)
             ? runs
             : single;
}

}  // namespace

std::string detect_delimiter(std::string_view head, Framing framing, const SchemaData& schema) {
  framing.syntax.trim = schema.dialect.trim.value_or(true);
  std::vector<Candidate> candidates;
  const auto separates_lists = [&](char c) {
    return std::ranges::any_of(schema.fields,
                               [&](const Field& f) { return f.list && f.list->separator == c; });
  };
  for (const char delimiter : {',', '\t', ';', '|', '\x01'}) {
    // A list's separator can also be the delimiter only if quotes tell the two apart.
    if (!separates_lists(delimiter) || head.find(framing.syntax.quote) != std::string_view::npos ||
        (delimiter == ',' && least_width(schema) > 1)) {
      if (auto found = try_delimiter(head, framing, {&delimiter, 1}))
        candidates.push_back(std::move(*found));
    }
  }
  const Dialect& dialect = schema.dialect;
  const bool needs_several = dialect.uneven.value_or(false) || dialect.width.value_or(1) > 1 ||
                             (dialect.unites != true &&
                              ((dialect.names && dialect.names->size() > 1) ||
                               (!is_inferring(schema) && (least_width(schema) > 1 ||
                                                          column_names_used(schema).size() > 1))));
  if (dialect.decimal == ',' && !needs_several) {
    std::erase_if(candidates, [](const Candidate& c) {
      return c.delimiter() == "," && c.splits_only_decimals();
    });
  }
  const auto steady = [](const Candidate& c) { return c.is_steady(); };
  // MovieLens' "::" also occurs in code and addresses, so it wins only where the others fail.
  if (const auto colons = try_delimiter(head, framing, "::");
      colons && colons->is_steady() && colons->suits(schema) && !separates_lists(':')) {
    const bool is_better =
        colons->has_values() || (needs_several && std::ranges::none_of(candidates, steady));
    const auto is_rival = [&](const Candidate& c) {
      return c.is_steady() && c.vote.rows >= colons->vote.rows && c.has_values();
    };
    if (is_better &&
        colons->sample.cells(colons->vote.first_row)[0].find(':') == std::string_view::npos &&
        std::ranges::none_of(candidates, is_rival))
      return "::";
  }
  if (std::ranges::none_of(candidates, steady) && !separates_lists(' ')) {
    // Prose has spaces too, so they must split every row alike, or set numbers apart.
    if (std::optional<Candidate> c = try_spaces(head, framing, schema)) {
      const bool even = c->vote.first_row == 0 && 10 * c->vote.rows >= 8 * c->sample.size();
      const bool numeric = is_inferring(schema) && c->vote.rows >= 2 &&
                           c->sample.size() - c->vote.first_row == c->vote.rows &&
                           c->is_mostly_values();
      if (needs_several || numeric || (even && c->has_values()))
        candidates.push_back(std::move(*c));
    }
  }
  if (!needs_several && std::ranges::none_of(candidates, steady)) candidates.clear();
  prefer(candidates, steady);
  if (candidates.empty()) return dialect.decimal == ',' || separates_lists(',') ? "\t" : ",";
  if (dialect.decimal == ',')
    prefer(candidates, [](const Candidate& c) { return c.delimiter() != ","; });
  return choose(std::move(candidates), schema);
}

Padding detect_padding(const Sample& sample, size_t first) {
  if (sample.syntax.spaced) return Padding::none;
  if (!sample.holds(' ') && (sample.syntax.delimiter == '\t' || !sample.holds('\t')))
    return Padding::none;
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
      const char after =
          record[std::min(cells[i].next - syntax.delimiter_size(), record.size()) - 1];
      ++(syntax.is_padding(before) || syntax.is_padding(after) ? padded : bare);
    }
    if (padded == 0 && bare >= 64) break;
  }
  return padded == 0 ? Padding::none : padded >= 4 * bare ? Padding::usual : Padding::some;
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
