#include "schema/plan.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>
#include <tuple>

#include "base/text.h"
#include "schema/dtype.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

using Kind = Field::Kind;

// Below these sizes, merging fields and the one-digit path gain nothing.
constexpr size_t kFewestMerged = 8;
constexpr uint32_t kShortestDigitRun = 32;

std::atomic<uint64_t> plans_made = 0;

Output output_of(const Field& field, size_t columns) {
  Output output{.name = field.name, .dtype = field.dtype};
  if (is_tokenized(field)) {
    output.ragged = !field.tokens.length;
    if (field.tokens.length) output.dims = {*field.tokens.length};
    return output;
  }
  if (!std::holds_alternative<Column>(field.columns)) output.dims.push_back(columns);
  if (field.kind == Kind::digits) output.dims.push_back(field.digits);
  // Above a ragged level, lists with a length have offsets too.
  const std::vector<const ListOptions*> lists = lists_of(field);
  size_t ragged = lists.size();
  while (ragged != 0 && lists[ragged - 1]->length) --ragged;
  output.ragged = ragged != 0;
  output.inner_levels = output.ragged ? ragged - 1 : 0;
  for (const ListOptions* list : std::span(lists).subspan(ragged))
    (output.ragged ? output.item_dims : output.dims).push_back(list->length.value());
  if (const PairOptions* pairs = pairs_of(field)) {
    output.dtype = pairs->dtype;
    output.ragged = !pairs->width;
    if (pairs->width) {
      output.dims = {*pairs->width};
    } else {
      output.index_dtype = field.dtype;
    }
  }
  return output;
}

void add_column(Group& group, uint32_t position) {
  ++group.width;
  if (!group.runs.empty() && group.runs.back().first + group.runs.back().count == position) {
    ++group.runs.back().count;
  } else {
    group.runs.push_back({position, 1});
  }
}

std::optional<uint64_t> fill_of(const Field& field) {
  if (!field.defaults.empty()) return bits_of(field.defaults[0], field.dtype);
  if (!kind_of(field).takes_default || !field.default_value) return std::nullopt;
  return bits_of(*field.default_value, field.dtype);
}

// The conversion of Pairs' values. A bare key has the value 1, and no word counts as missing.
std::shared_ptr<const Group::Values> values_of(const PairOptions& pairs) {
  auto values = std::make_shared<Group::Values>();
  values->field = {
      .dtype = pairs.dtype, .default_value = int64_t{1}, .na = std::vector<std::string>()};
  values->group = {.field = &values->field, .width = 1, .fill = fill_of(values->field)};
  return values;
}

// JSON has no header to tell whether a file has a key, so each record decides.
std::vector<std::optional<uint32_t>> path_columns_of(const Plan& plan, uint32_t field) {
  std::vector<std::optional<uint32_t>> found;
  if (plan.schema->path_columns.empty()) return found;
  for (const Column& column : listed_columns(plan.schema->fields[field].columns)) {
    const bool may_lack = plan.paths || plan.positions[field][found.size()] == kOutside;
    found.push_back(may_lack ? find_path_column(*plan.schema, column) : std::nullopt);
  }
  if (std::ranges::all_of(found, std::logical_not())) found.clear();
  return found;
}

Group group_of(const Plan& plan, const std::vector<uint32_t>& members) {
  const Field& field = plan.schema->fields[members[0]];
  Group group{.field = &field, .fields = members, .fill = fill_of(field)};
  group.vocabularies = plan.schema->tables[members[0]];
  if (is_tokenized(field)) group.tokenizer = &Tokenizer::of(*group.vocabularies[0]);
  for (const Value& value : field.defaults)
    group.fills.push_back(bits_of(value, field.dtype).value());
  for (const Value& value : field.values)
    group.values.push_back(bits_of(value, field.dtype).value());
  group.treatment = plan.schema->treatment(members[0]);
  group.widens =
      plan.grammar() == Grammar::lossless && !is_string(field.dtype) && !group.treatment.is_fixed;
  for (const uint32_t member : members) {
    for (const uint32_t position : plan.positions[member]) add_column(group, position);
  }
  group.lists = lists_of(field);
  group.path_columns = path_columns_of(plan, members[0]);
  if (const PairOptions* pairs = pairs_of(field)) group.pair_values = values_of(*pairs);
  group.numeric_na = field.na && std::ranges::any_of(*field.na, [](const std::string& word) {
                       return std::ranges::any_of(word, is_digit);
                     });
  return group;
}

std::vector<Group> make_groups(const Plan& plan) {
  using Likeness =
      std::tuple<Kind, DType, std::optional<uint64_t>, std::optional<std::vector<std::string>>,
                 std::vector<uint64_t>, uint32_t, Treatment>;
  std::map<Likeness, std::vector<uint32_t>> alike;
  std::vector<Group> groups;
  for (uint32_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = plan.schema->fields[i];
    if (kind_of(field).merges && !field.list && plan.positions[i].size() == 1 &&
        path_columns_of(plan, i).empty()) {
      alike[{field.kind, field.dtype, fill_of(field), field.na, field.buckets, field.base,
             plan.schema->treatment(i)}]
          .push_back(i);
    } else {
      groups.push_back(group_of(plan, {i}));
    }
  }
  for (auto& [likeness, members] : alike) {
    if (members.size() < kFewestMerged) {
      for (const uint32_t member : members) groups.push_back(group_of(plan, {member}));
    } else {
      std::ranges::stable_sort(members, {}, [&](uint32_t i) { return plan.positions[i][0]; });
      groups.push_back(group_of(plan, members));
    }
  }
  return groups;
}

bool may_be_digits(const Group& group) {
  const Field& field = *group.field;
  const bool digit_na = field.na && std::ranges::any_of(*field.na, [](const std::string& word) {
                          return word.size() == 1 && is_digit(word[0]);
                        });
  return field.kind == Kind::number && field.dtype != DType::float16 && !field.list && !digit_na &&
         field.base == 10 && group.fills.empty() && group.runs.size() == 1 &&
         group.width >= kShortestDigitRun;
}

void choose_digit_run(Plan& plan) {
  const Syntax& syntax = plan.shape.syntax;
  if (!syntax.is_usual() || is_digit(syntax.delimiter) || is_line_end(syntax.delimiter)) return;
  if (syntax.quoting && (is_digit(syntax.quote) || syntax.quote == syntax.delimiter)) return;
  const auto widest = std::ranges::max_element(
      plan.groups, {}, [](const Group& group) { return may_be_digits(group) ? group.width : 0; });
  if (widest == plan.groups.end() || !may_be_digits(*widest)) return;
  const Run digits = widest->runs[0];
  for (Group& group : plan.groups) {
    if (&group == &*widest) continue;
    for (const Run& run : group.runs) {
      const bool before = run.first + run.count <= digits.first || run.first == kOutside;
      if (!before && run.first < digits.first + digits.count) return;
      group.runs_beside_digits.push_back({run.first - (before ? 0 : digits.count - 1), run.count});
    }
  }
  plan.digit_run = widest - plan.groups.begin();
}

}  // namespace

Plan::Plan(std::shared_ptr<const SchemaData> source, RecordShape record_shape)
    : schema(std::move(source)),
      shape(std::move(record_shape)),
      serial(++plans_made),
      positions(bind_columns(*schema, shape.width, shape.names)),
      is_read(shape.width) {
  std::vector<Output> made;
  made.reserve(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    made.push_back(output_of(schema->fields[i], positions[i].size()));
    cells_taken += positions[i].size();
    const Field& field = schema->fields[i];
    for (const uint32_t column : positions[i]) {
      has_outside_columns |= column == kOutside;
      if (column == kOutside) continue;
      is_read[column] = 1;
      if (field.kind == Kind::number && field.base == 10 && !field.list) numbers.push_back(column);
    }
    has_utf8_text |= made[i].dtype == DType::text;
  }
  if (const auto chat = std::ranges::find(schema->fields, Kind::chat, &Field::kind);
      chat != schema->fields.end())
    made.emplace_back(output_of(*chat, 1)).name = kLabelsName;
  outputs = std::make_shared<const std::vector<Output>>(std::move(made));
  format().prepare(*this);
  groups = make_groups(*this);
  has_merged_groups = groups.size() < positions.size();
  calls_python = std::ranges::any_of(groups, [](const Group& group) {
    return group.tokenizer != nullptr && group.tokenizer->bpe() == nullptr;
  });
  choose_digit_run(*this);
}

void require_flat_cells(const Plan& plan, const std::function<bool(uint32_t)>& is_list) {
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = plan.schema->fields[i];
    if (field.kind == Kind::json)
      refuse(field, R"(Json needs format "jsonl" or "json"; Text takes a cell as it is written)");
    const bool is_own_list =
        is_list && field.outer_lists.empty() && std::ranges::all_of(plan.positions[i], is_list);
    if (!is_own_list && !std::ranges::all_of(lists_of(field), &ListOptions::has_separator))
      refuse(field, R"(a List needs a separator, unless format is "jsonl" or "json")");
  }
}

Outputs outputs_of(const Plan& plan, OnError on_error) {
  if (on_error != OnError::mask) return plan.outputs;
  std::vector<Output> outputs = *plan.outputs;
  outputs.push_back({std::string(kValidName), DType::boolean});
  return std::make_shared<const std::vector<Output>>(std::move(outputs));
}

}  // namespace rowcast
