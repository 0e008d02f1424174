// JSON Lines: how it is recognised, and its entry in kFormats.
#include "format/json/json.h"

#include <algorithm>

#include "decode/errors/advice.h"
#include "decode/errors/explain.h"
#include "detect/layout.h"
#include "format/json/paths.h"
#include "format/json/walker.h"
#include "schema/require.h"

namespace rowcast {
namespace {

// A table may have JSON in its cells, and then has tabs between them.
bool is_like_json(std::string_view line) {
  line = strip_spaces(line);
  return line == "{}" || (line.starts_with('{') && line.ends_with('}') &&
                          strip_spaces(line.substr(1)).starts_with('"') &&
                          (line.find("\":") != std::string_view::npos ||
                           line.find("\" :") != std::string_view::npos) &&
                          line.find("}\t") == std::string_view::npos);
}

bool is_like_array(std::string_view line) {
  line = strip_spaces(line);
  return line.starts_with('[') && line.ends_with(']') && line.find('\t') == std::string_view::npos;
}

bool is_like_repr(std::string_view line) {
  line = strip_spaces(line);
  return line.starts_with("{'") && line.ends_with('}') &&
         line.find("':") != std::string_view::npos && line.find("}\t") == std::string_view::npos;
}

bool recognise_json_lines(Head& head) {
  const bool is_named = json_name_of(head) != JsonName::none;
  // Most files are ruled out before their lines are looked at.
  if (!is_named &&
      (!head.may_have_keys() || head.text().find_first_of("{[") == std::string_view::npos))
    return false;
  const Sample sample(head.text(), head.framing_of_lines(Format::jsonl, "#"), head.line);
  const std::span<const std::string_view> lines = sample.records.text;
  const auto are_most = [&](auto test) {
    return 2 * static_cast<size_t>(std::ranges::count_if(lines, test)) >= lines.size();
  };
  if (lines.empty()) return false;
  const auto has_comma = [](std::string_view line) {
    line = strip_spaces(line);
    return line.ends_with(',') && is_like_json(line.substr(0, line.size() - 1));
  };
  require(!is_named || !has_comma(lines[0]),
          "a comma follows the object; remove the commas, or put [ and ] around all of the file");
  require(!is_named || !(lines[0].starts_with("//") || lines[0].starts_with("/*")) ||
              head.schema.dialect.comment,
          "JSON has no comments; remove them, or set skip_rows=");
  require(!is_named || !lines[0].starts_with("```") || are_most(is_like_json),
          "the file starts with a Markdown fence; remove the lines of ```");
  if (head.may_have_keys()) {
    require(!is_like_repr(lines[0]) || !are_most(is_like_repr),
            "the lines are as Python prints a dict, and JSON has double quotes; write each with "
            "json.dumps");
    // A plain name above the objects is the header of a table with one column.
    if (lines[0].find_first_of("{/`: ") != std::string_view::npos && are_most(is_like_json))
      return true;
  }
  const bool are_arrays =
      is_like_array(lines[0]) && are_most(is_like_array) && (is_named || sample.holds(','));
  return (are_arrays ||
          (is_named && strip_spaces(lines[0]).starts_with('"') && are_most(is_valid_json))) &&
         is_valid_json(lines[0]);
}

void lay_out_json_lines(Head& head) {
  const std::string_view start = strip_spaces(head.text());
  head.found.framing = head.framing_of_lines(Format::jsonl, "");
  const Sample sample(head.text(), head.found.framing, head.line);
  const bool opens_array = sample.size() != 0 && strip_spaces(sample.records.text[0]) == "[";
  require(
      !opens_array && !(starts_json_array(start) &&
                        (sample.size() <= 1 || !is_like_array(sample.records.text[0]))),
      R"(the file is one JSON array, and JSON Lines has a record on each line; set format="json")");
  require(
      !start.starts_with("{\n") && !start.starts_with("{\r"),
      R"(an object is spread over several lines, and JSON Lines has one on each; set format="json")");
  shape_json(head, sample);
}

}  // namespace

bool is_valid_json(std::string_view line) {
  const std::string padded = std::string(line).append(kPadding, '\0');
  std::string_view text(padded.data(), line.size());
  JsonWalker walker(1);
  JsonWalker::Stop stop = JsonWalker::Stop::at_member;
  while (stop != JsonWalker::Stop::at_fault && stop != JsonWalker::Stop::needs_text)
    stop = walker.walk(text, true);
  return stop == JsonWalker::Stop::needs_text;
}

constexpr FormatTraits kJsonLinesFormat = {
    .name = "jsonl",
    .recognise = recognise_json_lines,
    .lay_out = lay_out_json_lines,
    .shape_of_lines = [](const SchemaData& schema) { return shape_of_json(schema, Format::jsonl); },
    .prepare = JsonPaths::prepare,
    .find_cells = find_json_cells,
    .explain = explain_with_keys,
    .make_surveyor = make_json_surveyor};

}  // namespace rowcast
