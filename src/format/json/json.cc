// JSON Lines: how it is recognised, and its entry in kFormats.
#include "format/json/json.h"

#include <algorithm>
#include <unordered_set>

#include "decode/errors/advice.h"
#include "decode/errors/explain.h"
#include "detect/dialect.h"
#include "detect/layout.h"
#include "format/json/paths.h"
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

bool is_one_array(std::string_view line) {
  return line.rfind('[') == 0 && line.find(']') == line.size() - 1 &&
         line.find(',') != std::string_view::npos;
}

// Reading a misspelt key would give only defaults.
void doubt_keys(Detected& found, const Sample& sample, const SchemaData& schema) {
  const Plan plan(std::shared_ptr<const SchemaData>(std::shared_ptr<void>(), &schema), found.shape);
  std::vector<bool> is_seen(plan.shape.width);
  Tile tile;
  for (const std::string_view record : sample.records.text) {
    tile.start(plan, active_kernels(), plan.tile_width());
    tile.add(record);
    uint8_t is_bad = 0;
    tile.index({&is_bad, 1});
    if (is_bad != 0) return;
    for (size_t i = 0; i < is_seen.size(); ++i)
      is_seen[i] = is_seen[i] || tile.found.cells.before[i] != 0;
    if (std::ranges::count(is_seen, false) == 0) return;
  }
  const std::string& name =
      plan.shape.names[std::find(is_seen.begin(), is_seen.end(), false) - is_seen.begin()];
  found.doubts.push_back(
      {Doubt::absent_key, sample.records.lines[0],
       concat("none of the first ", counted(sample.size(), "line"), " has the key ", shown(name),
              "; check its spelling, or set format=\"jsonl\" if it is rare")});
}

void refuse_other_json(std::string_view head, bool is_named) {
  const std::string_view start = strip_spaces(head);
  require(!starts_json_array(head) && !(is_named && start.starts_with('[') &&
                                        strip_spaces(start.substr(1, start.find('\n'))).empty()),
          kJsonArray);
  require(!start.starts_with("{\n") && !start.starts_with("{\r"),
          "an object is spread over several lines, and JSON Lines has one on each; write it with "
          "`jq -c`, or with no indent");
}

bool recognise_json_lines(Head& head) {
  if (!head.may_have_keys()) return false;
  refuse_other_json(head.text(), false);
  // Most files are ruled out before their lines are looked at.
  if (head.text().find_first_of("{[") == std::string_view::npos) return false;
  const Sample sample(head.text(), head.framing_of_lines(Format::jsonl, "#"), head.line);
  const std::span<const std::string_view> lines = sample.records.text;
  if (lines.empty()) return false;
  require(
      !std::ranges::all_of(lines, is_one_array),
      R"(each line is an array, and JSON Lines has an object on each; read them with rc.List(rc.Number(0), ","), delimiter="\t" and header=False)");
  // A plain name above the objects is the header of a table with one column.
  return lines[0].find_first_of("{/`: ") != std::string_view::npos &&
         2 * static_cast<size_t>(std::ranges::count_if(lines, is_like_json)) >= lines.size();
}

void lay_out_json_lines(Head& head) {
  if (head.schema.dialect.format) refuse_other_json(head.text(), true);
  head.lay_out_lines(Format::jsonl, "");
  if (!head.schema.dialect.format && !is_inferring(head.schema))
    doubt_keys(head.found, Sample(head.text(), head.found.framing, head.line), head.schema);
}

RecordShape shape_of_json(const SchemaData& schema) {
  if (const auto field = std::ranges::find_if_not(schema.fields, is_all_named);
      field != schema.fields.end() && !schema.dialect.names)
    refuse(*field,
           "in JSON Lines a column is a key, not a position; name it, or list the keys in names=");
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const std::string_view name : column_names_used(schema)) {
    if (seen.insert(name).second) names.emplace_back(name);
  }
  // For inference, which has yet to find the keys.
  if (names.empty()) names.emplace_back();
  return shape_with_names(schema, Format::jsonl, std::move(names));
}

}  // namespace

const FormatTraits kJsonLinesFormat = {.name = "jsonl",
                                       .recognise = recognise_json_lines,
                                       .lay_out = lay_out_json_lines,
                                       .shape_of_lines = shape_of_json,
                                       .prepare = JsonPaths::prepare,
                                       .find_cells = find_json_cells,
                                       .explain = explain_with_keys,
                                       .make_surveyor = make_json_surveyor};

}  // namespace rowcast
