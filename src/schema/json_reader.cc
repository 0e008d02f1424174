// Reads a schema from untrusted JSON.
#include <algorithm>
#include <stdexcept>

#include "schema/dtype.h"
#include "schema/json_values.h"

namespace rowcast {
namespace {

using namespace stored;
using stored::refuse;

std::vector<Value> read_values(const Json& json, DType dtype) {
  if (!json.is_array() || json.empty()) refuse(json, "a list of numbers");
  std::vector<Value> values;
  for (const Json& element : json) values.push_back(read_value(element, dtype));
  return values;
}

PairOptions read_pairs(const Json& json) {
  Members members(json);
  PairOptions pairs;
  members.take("assign", pairs.assign);
  members.with("dtype", [&](const Json& dtype) { read(dtype, pairs.dtype); });
  members.take("width", pairs.width);
  members.finish();
  return pairs;
}

ListOptions read_list(const Json& json, DType dtype) {
  Members options(json);
  ListOptions list;
  std::optional<char> separator;
  options.need("separator", separator);
  list.separator = separator.value_or(',');
  list.has_separator = separator.has_value();
  options.with("pairs", [&](const Json& pairs) { list.pairs = read_pairs(pairs); });
  options.take("length", list.length);
  options.with("pad", [&](const Json& pad) { list.pad = read_value(pad, dtype); });
  options.choose("keep", kKept, list.keep_last);
  options.choose("pad_side", kPadSides, list.pad_left);
  options.take("trim", list.trim);
  options.finish();
  return list;
}

WordTable::Shared read_words(const Json& json) {
  if (json.contains(kHeld)) {
    std::string key;
    read(json[kHeld], key);
    if (WordTable::Shared table = WordTable::held(key)) return table;
  }
  if (!json.is_array()) refuse(json, "a list");
  WordTable::Builder builder;
  for (const Json& element : json) {
    std::string word;
    read(element, word);
    builder.add(word);
  }
  return std::move(builder).finish();
}

Tables read_vocabularies(const Json& json, Field& field) {
  if (!json.is_array() || json.empty() || !(json[0].is_array() || json[0].contains(kHeld)))
    return {read_words(json)};
  Tables tables;
  for (const Json& words : json) tables.push_back(read_words(words));
  field.vocabularies.resize(tables.size());
  return tables;
}

void read_tokens(Members& members, Field& field, Tables& tables) {
  TokenOptions& options = field.tokens;
  members.with("tokenizer", [&](const Json& json) {
    json.contains(kHeld) ? tables.push_back(read_words(json)) : read(json, options.tokenizer);
  });
  members.take("pad", options.pad);
  members.take("length", options.length);
  if (field.kind == Kind::chat) {
    members.choose("train_on", kTrained, options.trains_on_all);
    return;
  }
  members.choose("keep", kKept, options.keep_last);
  members.choose("pad_side", kPadSides, options.pad_left);
  members.take("special", options.special);
  members.take("eos", options.eos);
}

void read_option(Members& members, const KindOption& option, Field& field, Tables& tables) {
  const char* const key = option.key;
  const auto load = [&]<class Member>(Member member) {
    if constexpr (std::is_same_v<Member, KindOption::Vocabularies>) {
      members.with(key, [&](const Json& json) { tables = read_vocabularies(json, field); });
    } else if constexpr (std::is_same_v<Member, TokenOptions Field::*>) {
      read_tokens(members, field, tables);
    } else if constexpr (std::is_same_v<Member, Field::TimeUnit Field::*>) {
      members.choose(key, kUnits, field.*member);
    } else if constexpr (std::is_same_v<Member, std::vector<Value> Field::*>) {
      members.with(key, [&](const Json& json) { field.*member = read_values(json, field.dtype); });
    } else if constexpr (std::is_same_v<Member, std::vector<uint64_t> Field::*>) {
      members.with(key, [&](const Json& json) {
        json.is_array() ? read(json, field.*member) : read(json, (field.*member).emplace_back());
      });
    } else if (option.stored == KindOption::Stored::required) {
      members.need(key, field.*member);
    } else {
      members.take(key, field.*member);
    }
  };
  std::visit(load, option.member);
}

void read_field_options(Members& members, Field& field, Tables& tables) {
  std::array<std::string_view, kKinds.size()> kinds;
  std::ranges::transform(kKinds, kinds.begin(), &FieldKind::name);
  if (!members.choose("type", kinds, field.kind)) throw std::invalid_argument("type is missing");
  members.need("columns", field.columns);
  field.dtype = kind_of(field).usual_dtype;
  if (kind_of(field).chooses_dtype)
    members.with("dtype", [&](const Json& json) { read(json, field.dtype); });
  members.with("default", [&](const Json& json) {
    if (json.is_array()) {
      field.defaults = read_values(json, field.dtype);
    } else {
      field.default_value = read_value(json, field.dtype);
    }
  });
  for (const KindOption& option : kind_of(field).options)
    read_option(members, option, field, tables);
  members.take("na", field.na);
  members.with("list", [&](const Json& json) { field.list = read_list(json, field.dtype); });
  members.with("outer_lists", [&](const Json& json) {
    if (!json.is_array()) refuse(json, "a list");
    for (const Json& list : json) field.outer_lists.push_back(read_list(list, field.dtype));
  });
  members.finish();
}

SchemaData read_fields(const Json& json) {
  if (!json.is_array()) throw std::invalid_argument("a schema's JSON needs a list of fields");
  SchemaData data;
  size_t columns = 0;
  for (const Json& element : json) {
    Field& field = data.fields.emplace_back();
    try {
      Members members(element);
      members.need("name", field.name);
      read_field_options(members, field, data.tables.emplace_back());
      if (!element.contains("dtype")) data.untyped.push_back(data.fields.size() - 1);
    } catch (const std::invalid_argument& fault) {
      throw std::invalid_argument(concat("field ", shown(field.name), ": ", fault.what()));
    }
    // Stop expanding ranges once the schema is sure to be refused.
    if (const auto* list = std::get_if<std::vector<Column>>(&field.columns))
      columns += list->size();
    if (columns > kMostColumns) break;
  }
  return data;
}

}  // namespace

SchemaData stored::read_unchecked(std::string_view text) {
  const Json json = parse(text);
  if (!json.is_object() || !json.contains("version") || !json.contains("fields")) {
    throw std::invalid_argument("not a rowcast schema: it needs \"version\" and \"fields\"");
  }
  Members members(json);
  int version = 0;
  members.need("version", version);
  if (version != kVersion) {
    throw std::invalid_argument(concat("the schema has version ", version,
                                       ", and this release reads version ", kVersion,
                                       "; upgrade rowcast"));
  }
  SchemaData data = read_fields(json["fields"]);
  data.dialect = read_dialect(members);
  members.with("fields", [](const Json&) {});
  members.choose("grammar", kGrammars, data.grammar);
  if (data.grammar == Grammar::lossless) throw std::invalid_argument("grammar cannot be lossless");
  if (is_tensorflow(data.grammar)) members.take("open_ended", data.open_ended);
  try {
    members.finish();
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(concat("the schema ", fault.what()));
  }
  return data;
}

Schema Schema::from_json(std::string_view text) { return SchemaData::make(read_unchecked(text)); }

}  // namespace rowcast
