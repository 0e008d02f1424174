// Warnings for files that the detected delimiter splits evenly, though it is the wrong one.
#include <algorithm>

#include "base/text.h"
#include "detect/dialect.h"
#include "detect/doubts.h"
#include "schema/require.h"

namespace rowcast {
namespace {

template <class Test>
bool are_most(const Sample& sample, Test test) {
  size_t count = 0;
  for (size_t row = 0; row < sample.size(); ++row) count += test(row) ? 1 : 0;
  return 2 * count >= sample.size() && count != 0;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t at = 0; (at = text.find_first_not_of(' ', at)) != std::string_view::npos;
       at += words.back().size())
    words.push_back(text.substr(at, text.find(' ', at) - at));
  return words;
}

bool is_value(std::string_view word) { return kind_of_cell(word) == CellKind::value; }

// Matches `label [weight] [tag]|namespace name[:value] ...`. A table has spaces on both sides of a
// bar, or on neither.
bool is_like_vowpal_wabbit(std::string_view line) {
  const size_t bar = line.find('|');
  if (bar == std::string_view::npos || bar == 0 || bar + 1 == line.size()) return false;
  const std::vector<std::string_view> front = words_of(line.substr(0, bar));
  const std::vector<std::string_view> names =
      words_of(line.substr(bar + 1, line.find('|', bar + 1) - bar - 1));
  const auto has_value = [](std::string_view name) {
    const size_t colon = name.find(':');
    return colon != std::string_view::npos &&
           kind_of_cell(name.substr(0, colon)) == CellKind::word &&
           is_value(name.substr(colon + 1));
  };
  if (front.empty() || names.empty() || !is_value(front[0].substr(0, front[0].find(':'))))
    return false;
  const bool is_set_off = line[bar - 1] == ' ';
  return (is_set_off && line[bar + 1] != ' ' && names.size() > 1) ||
         ((is_set_off || front.size() > 1) && std::ranges::any_of(names, has_value));
}

// Whether the cell has numbers aligned by runs of spaces. A list would have single spaces.
bool has_aligned_numbers(std::string_view cell) {
  if (cell.find("  ") == std::string_view::npos) return false;
  const std::vector<std::string_view> words = words_of(cell);
  return is_value(words[0]) && std::ranges::all_of(words, [](std::string_view word) {
           return is_value(word) || kind_of_cell(word) == CellKind::missing;
         });
}

// How the schema would use a column if the file were split at tabs.
enum class Use : uint8_t { impossible, none, as_one_cell };

Use use_of(uint32_t column, const Sample& tabbed, const SchemaData& schema) {
  const auto width = static_cast<uint32_t>(tabbed.usual_width(1).width);
  const Dialect& dialect = schema.dialect;
  if (dialect.width || dialect.names)
    return width == (dialect.names ? dialect.names->size() : dialect.width) ? Use::as_one_cell
                                                                            : Use::impossible;
  if (is_inferring(schema)) return Use::impossible;
  try {
    const std::vector<ColumnNumbers> bound = bind_columns(schema, width, tabbed.names(0));
    for (size_t i = 0; i < bound.size(); ++i) {
      if (std::ranges::count(bound[i], column) == 0) continue;
      return holds_words(schema.fields[i]) || schema.fields[i].list ? Use::as_one_cell
                                                                    : Use::impossible;
    }
  } catch (const std::invalid_argument&) {
    return Use::impossible;
  }
  return Use::none;
}

void doubt_tabs(Detected& found, std::string_view head, uint64_t line, const SchemaData& schema) {
  const Sample tabbed(head, found.framing, line);
  uint32_t column = 0;
  const auto is_aligned = [&](size_t row) {
    const std::vector<std::string_view> cells = tabbed.cells(row);
    const auto cell = std::ranges::find_if(cells, has_aligned_numbers);
    if (cell != cells.end()) column = static_cast<uint32_t>(cell - cells.begin());
    return cell != cells.end();
  };
  if (!are_most(tabbed, is_aligned) || tabbed.usual_width(1).rows != tabbed.size()) return;
  Framing spaced = found.framing;
  spaced.syntax.set_delimiter(kSpaces);
  const Sample split(head, spaced, line);
  const Use use = use_of(column, tabbed, schema);
  if (use == Use::as_one_cell) return;
  if (use == Use::impossible && 10 * split.usual_width(2).rows >= 9 * split.size()) {
    found.framing = std::move(spaced);
  } else {
    found.doubts.push_back(
        {Doubt::one_column, line,
         concat("only tabs split the rows, though spaces line up the numbers in column ", column,
                R"(; set delimiter=r"\s+" to split at both, or delimiter="\t")")});
  }
}

}  // namespace

void doubt_delimiter(Detected& found, std::string_view head, uint64_t line,
                     const SchemaData& schema) {
  if (found.framing.syntax.written_delimiter() == "\t" && head.find("  ") != std::string_view::npos)
    return doubt_tabs(found, head, line, schema);
  if (head.find('|') == std::string_view::npos) return;
  const Sample sample(head, found.framing, line);
  if (!are_most(sample,
                [&](size_t row) { return is_like_vowpal_wabbit(sample.records.text[row]); }))
    return;
  constexpr std::string_view kProblem =
      R"(the lines look like Vowpal Wabbit's format, which is not read; convert them to libsvm, or set delimiter="|" if they are a table)";
  require(!is_inferring(schema), kProblem);
  found.doubts.push_back({Doubt::other_format, line, std::string(kProblem)});
}

}  // namespace rowcast
