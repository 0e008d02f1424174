#include "schema/settled.h"

#include <set>

#include "schema/binding.h"
#include "schema/json.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

using stored::Json;

Json pack_treatment(const Treatment& treatment) {
  Json steps = Json::array();
  for (const std::optional<std::string>& step : treatment.steps)
    steps.push_back(step ? Json(*step) : Json());
  return {treatment.is_fixed,       treatment.is_undecided,  treatment.has_nulls,
          treatment.has_null_lists, treatment.marks_objects, std::move(steps),
          treatment.time_form};
}

Treatment unpack_treatment(const Json& json) {
  Steps steps;
  for (const Json& step : json.at(5))
    step.is_null() ? steps.emplace_back() : steps.emplace_back(step.get<std::string>());
  return {json.at(0), json.at(1), json.at(2), json.at(3), json.at(4), std::move(steps), json.at(6)};
}

// Returns the column names and the field names that they may come from. A table appends "_" to a
// name that is taken, and "_0", "_1" for the columns of a ragged field.
std::set<std::string_view> with_stems(std::span<const std::string> columns) {
  std::set<std::string_view> stems;
  for (std::string_view name : columns) {
    stems.insert(name);
    const size_t last = name.find_last_not_of("0123456789");
    if (last == std::string_view::npos || name[last] != '_') continue;
    for (name = name.substr(0, last + 1); name.ends_with('_'); stems.insert(name))
      name.remove_suffix(1);
  }
  return stems;
}

std::string_view top_key(const Field& field) {
  const auto* column = std::get_if<Column>(&field.columns);
  const auto* path = column != nullptr ? std::get_if<std::string>(column) : nullptr;
  return path != nullptr ? std::string_view(*path).substr(0, path->find_first_of(".[")) : "";
}

std::vector<bool> choose_fields(const SchemaData& schema, std::span<const std::string> columns) {
  const std::set<std::string_view> stems = with_stems(columns);
  std::vector<bool> is_kept;
  std::set<std::string_view> nested;
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    const Steps& steps = schema.treatment(i).steps;
    is_kept.push_back(stems.contains(steps.empty() ? field.name : steps[0].value()) ||
                      (field.kind == Field::Kind::chat && stems.contains(kLabelsName)));
    if (is_kept.back() && !steps.empty()) nested.insert(top_key(field));
  }
  // Keep every field under the same top-level key, or a nested key that the sample missed could not
  // be told from one that is merely not read.
  for (size_t i = 0; i < is_kept.size(); ++i)
    is_kept[i] = is_kept[i] || nested.contains(top_key(schema.fields[i]));
  if (std::ranges::count(is_kept, true) == 0) is_kept[0] = true;
  return is_kept;
}

}  // namespace

std::string pack_schema(const SchemaData& schema) {
  Json treatments = Json::array();
  for (const Treatment& treatment : schema.treatments)
    treatments.push_back(pack_treatment(treatment));
  std::string packed;
  Json::to_msgpack({{"json", stored::whole_json(schema)},
                    {"grammar", schema.grammar},
                    {"treatments", std::move(treatments)},
                    {"na", schema.na ? Json(*schema.na) : Json()},
                    {"untyped", schema.untyped},
                    {"inferred_width", schema.inferred_width},
                    {"unsampled", schema.unsampled},
                    {"is_final", schema.is_final}},
                   packed);
  return packed;
}

Schema unpack_schema(std::string_view packed) {
  const Json json = Json::from_msgpack(packed);
  SchemaData schema = stored::read_unchecked(json.at("json").get_ref<const std::string&>());
  json.at("grammar").get_to(schema.grammar);
  std::ranges::transform(json.at("treatments"), std::back_inserter(schema.treatments),
                         unpack_treatment);
  if (!json.at("na").is_null()) json.at("na").get_to(schema.na.emplace());
  json.at("untyped").get_to(schema.untyped);
  json.at("inferred_width").get_to(schema.inferred_width);
  json.at("unsampled").get_to(schema.unsampled);
  json.at("is_final").get_to(schema.is_final);
  return SchemaData::make(std::move(schema));
}

std::shared_ptr<const SchemaData> fields_for_columns(const SchemaData& schema,
                                                     std::span<const std::string> columns) {
  const std::vector<bool> is_kept = choose_fields(schema, columns);
  auto some = std::make_shared<SchemaData>(schema);
  const auto keep = [&](auto& items) {
    std::remove_reference_t<decltype(items)> kept;
    for (size_t i = 0; i < items.size(); ++i) {
      if (is_kept[i]) kept.push_back(std::move(items[i]));
    }
    items = std::move(kept);
  };
  keep(some->fields);
  keep(some->tables);
  keep(some->treatments);
  some->untyped.clear();
  some->derived = std::make_shared<Derived>();
  // The dropped columns' keys must not be reported as missing from the sample.
  const bool has_nested = std::ranges::any_of(
      some->treatments, [](const Treatment& each) { return !each.steps.empty(); });
  some->unsampled =
      std::min(schema.unsampled, has_nested ? Unsampled::inner_columns : Unsampled::kinds);
  return some;
}

}  // namespace rowcast
