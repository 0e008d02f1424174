#include "detect/format.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "decode/errors/advice.h"
#include "decode/formats/libsvm_line.h"
#include "decode/tile.h"
#include "detect/dialect.h"

namespace rowcast {
namespace {

using Lines = std::span<const std::string_view>;

Framing framing_of(Format format, const Dialect& dialect) {
  return {syntax_of({.encoding = dialect.encoding, .format = format}),
          dialect.comment.value_or(format == Format::libsvm ? "#" : ""),
          dialect.skip_blank.value_or(true) ? Blanks::drop_rows : Blanks::keep};
}

// A table may have JSON in its cells, and then has tabs between them.
bool is_like_json(std::string_view line) {
  line = strip_spaces(line);
  return line == "{}" || (line.starts_with('{') && line.ends_with('}') &&
                          strip_spaces(line.substr(1)).starts_with('"') &&
                          (line.find("\":") != std::string_view::npos ||
                           line.find("\" :") != std::string_view::npos) &&
                          line.find("}\t") == std::string_view::npos);
}

bool is_numeric(std::string_view text) {
  return text.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
}

bool is_like_libsvm(std::string_view line) {
  const auto [label, weight, query, features] = LibsvmLine(line, true).cells;
  const std::string_view pair =
      features.value_or("0:0").substr(0, features.value_or("").find_first_of(" \t"));
  const size_t colon = pair.find_first_not_of("0123456789");
  return is_numeric(label.value_or("")) && is_numeric(weight.value_or("")) && colon != 0 &&
         colon != std::string_view::npos && pair[colon] == ':' &&
         pair.find(':', colon + 1) == std::string_view::npos;
}

// Such as "9:05 17:30".
bool are_times(std::string_view pairs) {
  for (size_t at = 0, end = 0; at < pairs.size(); at = end + 1) {
    end = std::min(pairs.find_first_of(" \t", at), pairs.size());
    if (end - at < 4 || end - at > 5 || pairs[end - 3] != ':' || !is_digit(pairs[end - 2]))
      return false;
  }
  return true;
}

bool is_libsvm(const Sample& sample, std::vector<Notice>& doubts) {
  const Lines lines = sample.records.text;
  size_t alike = 0;
  bool has_spaces = false;
  bool has_only_times = true;
  std::set<ptrdiff_t> tabs;
  for (const std::string_view line : lines) {
    if (!is_like_libsvm(line)) continue;
    ++alike;
    tabs.insert(std::ranges::count(line, '\t'));
    const std::string_view pairs = LibsvmLine(line, true).cells[3].value_or("");
    has_spaces |= pairs.find(' ') != std::string_view::npos;
    has_only_times &= are_times(pairs);
  }
  if (2 * alike <= lines.size() || has_only_times ||
      (!is_like_libsvm(lines[0]) && lines[0].find(':') == std::string_view::npos))
    return false;
  // A few tabs in each line make a table.
  if (tabs.size() > 1 || *tabs.begin() == 0 || *tabs.begin() > 3) return true;
  if (has_spaces) {
    doubts.push_back(
        {Doubt::one_column, sample.records.lines[0],
         concat("read ", shown(lines[0]),
                R"( as a table with tabs; set format="libsvm" or format="csv" to settle it)")});
  }
  return false;
}

bool is_one_array(std::string_view line) {
  return line.rfind('[') == 0 && line.find(']') == line.size() - 1 &&
         line.find(',') != std::string_view::npos;
}

// Pairs with no label in front have a first index that varies, and is below the second.
bool may_lack_labels(Lines lines) {
  std::set<std::string_view> labels;
  return std::ranges::all_of(lines,
                             [&](std::string_view line) {
                               const auto [label, weight, query, features] =
                                   LibsvmLine(line, true).cells;
                               const std::string_view next =
                                   features.value_or("").substr(0, features.value_or("").find(':'));
                               labels.insert(label.value_or(""));
                               return weight && !query &&
                                      (!features || std::pair(label->size(), *label) <
                                                        std::pair(next.size(), next));
                             }) &&
         labels != std::set<std::string_view>{"0", "1"} && !labels.contains("-1");
}

// Reading a misspelt key would give only defaults.
void doubt_keys(Detected& found, const Sample& sample, const SchemaData& schema) {
  const Plan plan(std::shared_ptr<const SchemaData>(std::shared_ptr<void>(), &schema), found.shape);
  std::vector<bool> is_seen(plan.shape.width);
  Tile tile;
  for (const std::string_view record : sample.records.text) {
    tile.start(plan, active_kernels(), plan.shape.width);
    tile.add(record);
    uint8_t is_bad = 0;
    tile.index({&is_bad, 1});
    if (is_bad != 0) return;
    for (size_t i = 0; i < is_seen.size(); ++i)
      is_seen[i] = is_seen[i] || tile.found().cells.before[i] != 0;
    if (std::ranges::count(is_seen, false) == 0) return;
  }
  const std::string& name =
      plan.shape.names[std::find(is_seen.begin(), is_seen.end(), false) - is_seen.begin()];
  found.doubts.push_back(
      {Doubt::absent_key, sample.records.lines[0],
       concat("none of the first ", counted(sample.size(), "line"), " has the key ", shown(name),
              "; check its spelling, or set format=\"jsonl\" if it is rare")});
}

}  // namespace

Format detect_format(std::string_view head, uint64_t line, const SchemaData& schema,
                     std::vector<Notice>& doubts) {
  const Dialect& dialect = schema.dialect;
  const bool is_open = !dialect.format && !is_tensorflow(schema.grammar) &&
                       option_of_csv(dialect).empty() && !dialect.names && !dialect.header &&
                       std::ranges::all_of(schema.fields, is_all_named);
  const std::string_view start = strip_spaces(head);
  if (is_open || dialect.format == Format::jsonl) {
    if (starts_json_array(head) || (!is_open && start.starts_with('[') &&
                                    strip_spaces(start.substr(1, start.find('\n'))).empty()))
      throw std::invalid_argument(std::string(kJsonArray));
    if (start.starts_with("{\n") || start.starts_with("{\r"))
      throw std::invalid_argument(
          "an object is spread over several lines, and JSON Lines has one on each; write it with "
          "`jq -c`, or with no indent");
  }
  // Most files are ruled out before their lines are looked at.
  if (!is_open || (head.find(':') == std::string_view::npos && !start.starts_with('{') &&
                   !start.starts_with('[')))
    return dialect.format.value_or(Format::csv);
  const Sample sample(head, framing_of(Format::libsvm, dialect), line);
  const Lines lines = sample.records.text;
  if (lines.empty()) return Format::csv;
  if (std::ranges::all_of(lines, is_one_array))
    throw std::invalid_argument(
        R"(each line is an array, and JSON Lines has an object on each; read them with rc.List(rc.Number(0), ","), delimiter="\t" and header=False)");
  // A plain name above the objects is the header of a table with one column.
  if (lines[0].find_first_of("{/`: ") != std::string_view::npos &&
      2 * static_cast<size_t>(std::ranges::count_if(lines, is_like_json)) >= lines.size())
    return Format::jsonl;
  const auto is_of_libsvm = [](std::string_view name) {
    return std::ranges::count(kLibsvmColumns, name) != 0;
  };
  return std::ranges::all_of(column_names_used(schema), is_of_libsvm) && is_libsvm(sample, doubts)
             ? Format::libsvm
             : Format::csv;
}

void lay_out_format(Detected& found, Format format, std::string_view head, uint64_t line,
                    const SchemaData& schema) {
  const std::string encoding = found.framing.syntax.encoding;
  found.framing = framing_of(format, schema.dialect);
  found.framing.syntax.encoding = encoding;
  found.shape = shape_in_format(schema, format);
  found.shape.syntax = found.framing.syntax;
  if (schema.dialect.format) return;
  const Sample sample(head, found.framing, line);
  if (format == Format::jsonl && !is_inferring(schema)) doubt_keys(found, sample, schema);
  if (format == Format::libsvm && may_lack_labels(sample.records.text)) {
    found.doubts.push_back(
        {Doubt::header, sample.records.lines[0],
         concat(
             "read the start of ", shown(sample.records.text[0]),
             R"( as label:weight; set format="libsvm" if it is, and names=["features"] too if lines have no label)")});
  }
}

}  // namespace rowcast
