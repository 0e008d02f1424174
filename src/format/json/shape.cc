// The columns of JSON records: the keys that the schema names, or positions if rows are arrays.
#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "detect/dialect.h"
#include "format/json/json.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

// Whether an array has items, and none of them has the key that a path goes on to.
bool all_items_lack_key(const FoundCells& found, Nested array) {
  if (array.nesting != kArray || array.count == 0) return false;
  const ItemList& items = found.items[array.list];
  for (uint32_t i = array.first; i < array.first + array.count; ++i) {
    if (items.cells.before[i] != 0 &&
        !(items.has_lists && all_items_lack_key(found, items.nested[i])))
      return false;
  }
  return true;
}

// Warns of a key that no sampled record has, since a misspelt key would give only defaults.
void doubt_keys(Detected& found, const Sample& sample, const SchemaData& schema) {
  const Plan plan(std::shared_ptr<const SchemaData>(std::shared_ptr<void>(), &schema), found.shape);
  std::vector<bool> is_seen(plan.shape.width);
  for (size_t i = 0; i < is_seen.size(); ++i)
    is_seen[i] = plan.is_read[i] == 0 || find_path_column(schema, plan.shape.names[i]);
  Tile tile;
  for (const std::string_view record : sample.records.text) {
    if (!tile.load_one(plan, record)) return;
    for (size_t field = 0; field < plan.positions.size(); ++field) {
      for (const uint32_t cell : plan.positions[field]) {
        if (cell != kOutside && tile.found.cells.before[cell] != 0 &&
            !all_items_lack_key(tile.found, tile.found.nested[cell]))
          is_seen[plan.column_of(cell)] = true;
      }
    }
    if (std::ranges::count(is_seen, false) == 0) return;
  }
  const std::string& name =
      plan.shape.names[std::find(is_seen.begin(), is_seen.end(), false) - is_seen.begin()];
  const char* const unit = found.framing.has_lines() ? "line" : "record";
  found.doubts.push_back(
      {Doubt::absent_key, sample.records.lines[0],
       concat(sample.size() == 1 ? concat("no ", unit)
                                 : concat("none of the first ", counted(sample.size(), unit)),
              " has the key ", shown(name),
              name.find("[-") != std::string::npos || name.find("[*") != std::string::npos
                  ? "; a path has only [] and positions from 0"
                  : "",
              "; check its spelling, or set format=\"", plan.format().name, "\" if it is rare")});
}

bool has_positions(const SchemaData& schema) {
  return !schema.dialect.names && !std::ranges::all_of(schema.fields, is_all_named);
}

// A value that is not an array counts as one item.
uint32_t count_items(std::string_view record) {
  std::string text = std::string(record).append(record.size() + 2 * kPadding, '\0');
  FormatFault fault;
  JsonScanner scanner(text.data(), &text[record.size() + kPadding], nullptr, fault, true);
  const char* const start = JsonScanner::skip_space(text.data());
  size_t count = 0;
  if (*start == '[')
    scanner.array(start, [&](const char* item) { return ++count, scanner.skip(item); });
  return static_cast<uint32_t>(std::clamp<size_t>(count, 1, kMostColumns));
}

RecordShape shape_by_items(const SchemaData& schema, Format format, uint32_t width) {
  std::vector<std::string> names(width);
  for (uint32_t i = 0; i < width; ++i) names[i] = default_name(i);
  RecordShape shape = shape_with_names(schema, format, std::move(names));
  shape.syntax.by_position = true;
  return shape;
}

[[noreturn]] void refuse_positions(const SchemaData& schema) {
  refuse(
      *std::ranges::find_if_not(schema.fields, is_all_named),
      R"(in an object a column is a key, not a position; name it, or list the keys in names=; for rows that are arrays, set format="json")");
}

}  // namespace

RecordShape shape_of_json(const SchemaData& schema, Format format) {
  if (has_positions(schema)) {
    if (format == Format::jsonl) refuse_positions(schema);
    return shape_by_items(schema, format, shape_by_position(schema).width);
  }
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const std::string_view name : column_names_used(schema, true)) {
    if (seen.insert(name).second) names.emplace_back(name);
  }
  // Inference has not found the keys yet, so it gets a placeholder column.
  if (names.empty()) names.emplace_back();
  RecordShape shape = shape_with_names(schema, format, std::move(names));
  const auto is_path = [](const std::string& name) { return name.starts_with('['); };
  shape.syntax.by_position = schema.dialect.names && std::ranges::none_of(shape.names, is_path);
  return shape;
}

void shape_json(Head& head, const Sample& sample) {
  const SchemaData& schema = head.schema;
  Detected& found = head.found;
  const Format format = found.framing.syntax.format;
  const auto is_object = [](std::string_view record) {
    return strip_spaces(record).starts_with('{');
  };
  const bool has_objects = std::ranges::any_of(sample.records.text, is_object);
  if (has_positions(schema) && has_objects) refuse_positions(schema);
  if (has_positions(schema) && sample.size() == 0) return;
  found.shape =
      has_positions(schema)
          ? shape_by_items(schema, format,
                           schema.dialect.width.value_or(count_items(sample.records.text[0])))
          : shape_of_json(schema, format);
  found.shape.syntax.encoding = found.framing.syntax.encoding;
  found.shape.syntax.by_position &= !has_objects;
  if (!schema.dialect.format && schema.dialect.unites != true && !is_inferring(schema) &&
      sample.size() != 0)
    doubt_keys(found, sample, schema);
}

JsonName json_name_of(const Head& head) {
  const Dialect& dialect = head.schema.dialect;
  if (is_tensorflow(head.schema.grammar) || !option_of_csv(dialect).empty() || dialect.header)
    return JsonName::none;
  std::string name = lowercase(head.name.substr(0, head.name.find('?')));
  name = name.substr(name.rfind('/') + 1) + '.';
  const auto has = [&](std::string_view suffix) { return name.find(suffix) != std::string::npos; };
  return has(".jsonl.") || has(".ndjson.") ? JsonName::lines
         : has(".json.")                   ? JsonName::document
                                           : JsonName::none;
}

}  // namespace rowcast
