#include "infer/table.h"

#include <zstd.h>

#include <unordered_map>

#include "base/text.h"
#include "column/groups.h"
#include "infer/column_choice.h"
#include "infer/widening.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// A field's column, unwrapped as far as `assemble` has followed its steps.
struct Member {
  Steps steps;
  ColumnData column;
  bool is_marker = false;
};

// Builds one nested column from members that share their first `depth` steps.
ColumnData assemble(std::vector<Member> members, size_t depth, size_t length) {
  const auto leaf = std::ranges::find(members, false, &Member::is_marker);
  if (leaf->steps.size() == depth) return leaf->column;
  if (!leaf->steps[depth]) {
    ColumnData lists = leaf->column;
    for (Member& member : members) member.column = ColumnData(member.column.children[0]);
    lists.children[0] = assemble(std::move(members), depth + 1, lists.children[0].length);
    return lists;
  }
  ColumnData structure{.layout = ColumnData::Layout::structure, .length = length};
  std::vector<std::string> keys;
  std::unordered_map<std::string, std::vector<Member>> by_key;
  for (Member& member : members) {
    if (member.steps.size() == depth) {
      structure.validity = member.column.validity;
      continue;
    }
    std::string key = member.steps[depth].value();
    // A column that is not nested cannot share its name with another.
    while (depth == 0 && by_key.contains(key) &&
           (member.steps.size() == 1 || by_key[key][0].steps.size() == 1))
      key += '_';
    if (!by_key.contains(key)) keys.push_back(key);
    by_key[key].push_back(std::move(member));
  }
  for (const std::string& key : keys)
    structure.children.push_back(assemble(std::move(by_key[key]), depth + 1, length));
  structure.names = std::make_shared<const std::vector<std::string>>(std::move(keys));
  return structure;
}

ColumnData as_times(ColumnData column, Field::TimeUnit unit, TimeForm form) {
  if (!column.children.empty()) {
    column.children[0] = as_times(std::move(column.children[0]), unit, form);
    return column;
  }
  constexpr std::array<std::array<const char*, 4>, 2> kTypes = {
      {{"tdD", "tss:", "tsm:", "tsu:"}, {"tdD", "tss:UTC", "tsm:UTC", "tsu:UTC"}}};
  column.arrow_type = kTypes.at(form == TimeForm::zoned ? 1 : 0).at(static_cast<size_t>(unit));
  if (unit != Field::TimeUnit::days) return column;
  std::shared_ptr<char> narrow = allocate_from_pool(column.length * sizeof(int32_t) + 1);
  std::ranges::copy(column.as<int64_t>(), reinterpret_cast<int32_t*>(narrow.get()));
  std::tie(column.values, column.dtype) = std::pair(std::move(narrow), DType::int32);
  return column;
}

Schema sampled_schema(const Inputs& inputs, const Inference& inference,
                      const FileSetOptions& options) {
  const Survey found = survey(inputs, inference, Effort::sample, options);
  const ColumnChoice choice(found, inference);
  choice.doubt_types(*options.notices);
  if (inference.label) return for_table(choice.schema(true), inference.parses_dates);
  SchemaData data = choice.for_widening();
  data.is_final = true;
  return SchemaData::make(std::move(data));
}

// Estimates the ratio by compressing the head, since the true one needs the whole file inflated.
double compression_ratio(const FileLayout& layout, std::string_view head) {
  if (!layout.compressed || head.empty()) return 1;
  const Buffer room(ZSTD_compressBound(head.size()));
  const size_t size = ZSTD_compress(room.data(), room.capacity(), head.data(), head.size(), 1);
  return static_cast<double>(head.size()) / static_cast<double>(size);
}

void estimate_sizes(FileSet& files, ScanPlan& plan) {
  constexpr size_t kBatchBytes = size_t{16} << 20;
  constexpr size_t kMostRows = size_t{1} << 16;
  plan.batch_size = kMostRows;
  const std::shared_ptr<const FileLayout> layout = files.first_layout();
  if (!layout) return;
  const TextBlock head = files.open(layout->index, layout->version, Access::peek).head;
  Records records;
  uint64_t line = 1;
  frame(head.text(), head.last, layout->framing, line, records);
  const size_t text = head.size / std::max<size_t>(records.size(), 1) + 1;
  size_t values = 0;
  bool keeps_text = false;
  for (const Output& output : *layout->plan->outputs) {
    values += row_bytes(output);
    // Arrow's offsets take half of what views do.
    plan.row_size += row_bytes(output) / (is_string(output.dtype) ? 2 : 1);
    keeps_text |= output.ragged || is_string(output.dtype);
  }
  plan.row_size += keeps_text ? text : 0;
  plan.rows_per_byte = compression_ratio(*layout, head.text()) / static_cast<double>(text);
  plan.batch_size = std::clamp<size_t>(kBatchBytes / (text + values), 1, kMostRows);
}

}  // namespace

ColumnData table_of(const ColumnBatch& batch, const SchemaData& schema) {
  std::vector<Member> members;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const Output& output = (*batch.outputs)[i];
    if (i >= schema.fields.size() && output.name == kGroupSplitsName) continue;
    const Treatment treatment = i < schema.fields.size() ? schema.treatment(i) : Treatment();
    const ColumnData column =
        treatment.time_form == TimeForm::none
            ? batch.columns[i]
            : as_times(batch.columns[i], schema.fields[i].unit, treatment.time_form);
    if (!treatment.steps.empty()) {
      members.push_back({treatment.steps, column, treatment.marks_objects});
    } else if (!output.ragged || output.dims.empty()) {
      members.push_back({{output.name}, column});
    }
    for (size_t at = 0; output.ragged && !output.dims.empty() && at < output.dims[0]; ++at) {
      const RowRange rows{at * batch.rows, batch.rows};
      members.push_back({{concat(output.name, '_', at)}, take(column, {&rows, 1})});
    }
  }
  return assemble(std::move(members), 0, batch.rows);
}

ColumnData read_table(const Inputs& inputs, const Schema* schema, Inference inference,
                      const FileSetOptions& options, Remarks& remarks) {
  inference.has_nulls = true;
  const ColumnBatch batch =
      schema != nullptr
          ? read_whole(inputs, for_table(*schema, inference.parses_dates), options, remarks)
          : read_inferring(inputs, inference, options, remarks);
  return table_of(batch, *remarks.schema);
}

ScanPlan plan_scan(const Inputs& inputs, const Schema* schema, Inference inference,
                   const FileSetOptions& options) {
  inference.has_nulls = true;
  const Schema settled = schema != nullptr ? for_table(*schema, inference.parses_dates)
                                           : sampled_schema(inputs, inference, options);
  // This file set's warnings are dropped, since the pass gives them again.
  FileSet files(inputs, SchemaData::of(settled), {.rows = options.rows});
  ScanPlan plan{settled};
  estimate_sizes(files, plan);
  return plan;
}

}  // namespace rowcast
