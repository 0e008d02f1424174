#include "scan/path_columns.h"

#include <algorithm>
#include <set>

#include "choose/row_judge.h"
#include "decode/tile.h"
#include "detect/sample.h"
#include "io/folder_keys.h"

namespace rowcast {

std::vector<std::string> path_columns_among(const std::vector<std::string_view>& names,
                                            const Inputs& inputs, const Dialect& dialect) {
  std::set<std::string, std::less<>> offered;
  if (dialect.file_column) offered.insert(*dialect.file_column);
  for (size_t i = 0; i < inputs.size() && dialect.partitions != false && !names.empty(); ++i) {
    for (FolderKey& key : folder_keys(inputs[i]->name())) offered.insert(std::move(key.name));
  }
  std::vector<std::string> columns;
  for (const std::string_view name : names) {
    if (const auto found = offered.find(name); found != offered.end())
      columns.push_back(std::move(offered.extract(found).value()));
  }
  return columns;
}

std::vector<std::optional<std::string>> path_values(const SchemaData& schema,
                                                    const std::string& path) {
  std::vector<std::optional<std::string>> values(schema.path_columns.size());
  if (values.empty()) return values;
  std::vector<FolderKey> keys = folder_keys(path);
  if (schema.dialect.file_column) keys.push_back({*schema.dialect.file_column, path});
  for (FolderKey& key : keys) {
    if (const auto column = find_path_column(schema, key.name))
      values[*column] = std::move(key.value);
  }
  return values;
}

bool has_own_column(const FileLayout& file, std::string_view head, bool is_all,
                    const std::string& name) {
  const RecordShape& shape = file.plan->shape;
  if (!file.plan->paths || shape.syntax.by_position)
    return NameIndex(shape.names).find(name).has_value();
  auto schema = std::make_shared<SchemaData>();
  schema->fields = {
      {.name = name, .kind = Field::Kind::json, .columns = Column(name), .dtype = DType::text}};
  schema->tables.resize(1);
  const Plan plan(schema, {shape.syntax, 1, {name}});
  Records records;
  uint64_t line = 1;
  frame(head, is_all && !file.framing.array_path, file.framing, line, records, {.records = 64});
  const Sample sample(std::move(records), shape.syntax);
  Tile tile;
  return std::ranges::any_of(sample.records.text, [&](std::string_view record) {
    return tile.load_one(plan, record) && tile.found.cells.before[0] != 0;
  });
}

// Each path is judged as a dummy record, by only the conditions on path columns.
std::vector<bool> rule_out(const Inputs& inputs, const SchemaData& schema,
                           const RowChoice& choice) {
  const auto is_of_path = [&](const Condition& condition) {
    const auto field = std::ranges::find(schema.fields, condition.name, &Field::name);
    if (field == schema.fields.end() || schema.grammar == Grammar::lossless)
      return find_path_column(schema, condition.name).has_value();
    const auto* column = std::get_if<Column>(&field->columns);
    return column != nullptr && find_path_column(schema, *column);
  };
  ReadOptions by_path;
  for (const std::vector<Condition>& all : choice.filters) {
    std::ranges::copy_if(all, std::back_inserter(by_path.choice.filters.emplace_back()),
                         is_of_path);
    if (by_path.choice.filters.back().empty()) return {};
  }
  if (by_path.choice.filters.empty()) return {};
  const RowJudge judge(schema, by_path);
  const std::shared_ptr<const Plan> plan = judge.plan_for({.width = 1});

  std::vector<std::vector<std::string>> values(inputs.size());
  std::vector<bool> ruled_out(inputs.size(), true);
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (std::optional<std::string>& value : path_values(schema, inputs[i]->name())) {
      // The input may be an archive with such folders inside, or have the column in its records.
      if (!value) ruled_out[i] = false;
      values[i].push_back(std::move(value).value_or(""));
    }
  }
  Engine engine;
  Verdicts verdicts;
  judge.judge(
      engine, *plan, std::vector<std::string_view>(inputs.size(), "-"),
      [&](size_t i) { return RecordPosition{.path_values = values[i]}; }, verdicts);
  for (size_t i = 0; i < inputs.size(); ++i)
    ruled_out[i] = ruled_out[i] && verdicts.is_kept[i] == 0;
  return ruled_out;
}

}  // namespace rowcast
