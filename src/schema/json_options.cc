// Reads the options of inference, and a choice of rows, from JSON.
#include "schema/json_values.h"

namespace rowcast {
namespace {

using namespace stored;
using stored::refuse;

Condition read_condition(const Json& json) {
  constexpr std::array<std::string_view, 3> kMeanings = {"plain", "bools", "times"};
  Members members(json);
  Condition condition;
  members.need("name", condition.name);
  members.choose("test", kTests, condition.test);
  members.choose("meaning", kMeanings, condition.meaning);
  for (const auto& [key, dtype] : {std::pair("texts", DType::text), {"numbers", DType::float64}}) {
    members.with(key, [&, type = dtype](const Json& values) {
      for (const Json& value : values) condition.values.push_back(read_value(value, type));
    });
  }
  members.finish();
  return condition;
}

}  // namespace

Inference inference_from_json(std::string_view text) {
  const Json json = parse(text);
  Members members(json);
  Inference inference{read_dialect(members)};
  members.take("na", inference.na);
  members.take("parse_dates", inference.parses_dates);
  for (const auto& [key, picked] :
       {std::pair("columns", &inference.columns), {"exclude", &inference.exclude}})
    members.with(key, [&to = *picked](const Json& columns) { read(columns, to.emplace()); });
  for (const auto& [key, picked] :
       {std::pair("label", &inference.label), {"weight", &inference.weight}})
    members.take(key, *picked);
  members.with("types", [&](const Json& pairs) {
    for (const Json& pair : pairs) {
      auto& [column, dtype] = inference.types.emplace_back();
      read(pair.at(0), column);
      read(pair.at(1), dtype);
    }
  });
  members.finish();
  validate(inference.dialect, Grammar::standard);
  return inference;
}

RowChoice choice_from_json(std::string_view text) {
  RowChoice choice;
  if (text.empty()) return choice;
  const Json json = parse(text);
  Members members(json);
  members.with("filters", [&](const Json& lists) {
    for (const Json& list : lists)
      std::ranges::transform(list, std::back_inserter(choice.filters.emplace_back()),
                             read_condition);
  });
  members.take("limit", choice.limit);
  members.take("group", choice.group);
  members.take("group_length", choice.group_length);
  members.take("split_by", choice.split_by);
  members.take("pack", choice.pack);
  members.take("pack_whole", choice.pack_whole);
  members.with("sample", [&](const Json& list) {
    for (const Json& each : list) {
      Sampling& sampling = choice.sample.emplace_back();
      Members own(each);
      own.with("share", [&](const Json& share) {
        if (!share.is_number()) refuse(share, "a number");
        sampling.share = share.get<double>();
      });
      own.with("of", [&](const Json& condition) { sampling.of = read_condition(condition); });
      own.finish();
    }
  });
  members.finish();
  return choice;
}

}  // namespace rowcast
