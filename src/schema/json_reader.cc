// From JSON, which may be anything, to a schema.
#include <algorithm>
#include <limits>
#include <stdexcept>

#include "schema/dtype.h"
#include "schema/json.h"

namespace rowcast {
namespace {

using namespace stored;

[[noreturn]] void refuse(const Json& json, std::string_view expected) {
  const std::string found = json.is_structured() ? json.type_name() : json.dump();
  throw std::invalid_argument(concat("must be ", expected, ", not ", printable(clip(found, 60))));
}

void read(const Json& json, bool& flag) {
  if (!json.is_boolean()) refuse(json, "true or false");
  flag = json.get<bool>();
}

template <std::integral Integer>
void read(const Json& json, Integer& number) {
  const bool fits = json.is_number_unsigned()
                        ? std::in_range<Integer>(json.get<uint64_t>())
                        : json.is_number_integer() && std::in_range<Integer>(json.get<int64_t>());
  if (!fits)
    refuse(json, std::is_signed_v<Integer> ? "an integer" : "a non-negative integer in range");
  number = json.get<Integer>();
}

void read(const Json& json, std::string& text) {
  if (json.is_string()) {
    text = json.get<std::string>();
    return;
  }
  if (!json.contains("bytes") || !json["bytes"].is_array()) refuse(json, "a string");
  for (const Json& element : json["bytes"]) {
    uint8_t byte = 0;
    read(element, byte);
    text += static_cast<char>(byte);
  }
}

void read(const Json& json, char& byte) {
  std::string text;
  read(json, text);
  if (text.size() != 1) refuse(json, "one byte");
  byte = text[0];
}

void read(const Json& json, Column& column) {
  if (json.is_number()) return read(json, column.emplace<int64_t>());
  if (!json.is_string() && !json.is_object()) refuse(json, "a position or a name");
  read(json, column.emplace<std::string>());
}

template <class T>
void read(const Json& json, std::vector<T>& values) {
  if (!json.is_array()) refuse(json, "a list");
  for (const Json& element : json) read(element, values.emplace_back());
}

template <class T>
void read(const Json& json, std::optional<T>& value) {
  if (!json.is_null()) read(json, value.emplace());
}

void read(const Json& json, Columns& columns) {
  if (json.is_array()) return read(json, columns.emplace<std::vector<Column>>());
  if (json.contains("slice")) {
    std::vector<std::optional<int64_t>> bounds;
    if (!json["slice"].is_array() || json["slice"].size() != 3) refuse(json, "start, stop, step");
    for (const Json& bound : json["slice"]) read(bound, bounds.emplace_back());
    columns = Slice{bounds[0], bounds[1], bounds[2].value_or(1)};
  } else if (json.contains("range")) {
    std::vector<int32_t> bounds;
    read(json["range"], bounds);
    if (bounds.size() != 2 || int64_t{bounds[1]} - bounds[0] > static_cast<int64_t>(kMostColumns)) {
      refuse(json, "a start and a stop, within the limit of 1,000,000 columns");
    }
    auto& list = columns.emplace<std::vector<Column>>();
    for (int64_t at = bounds[0]; at < bounds[1]; ++at) list.emplace_back(at);
  } else {
    read(json, columns.emplace<Column>());
  }
}

Value read_value(const Json& json, DType dtype) {
  if (is_string(dtype)) {
    std::string text;
    read(json, text);
    return text;
  }
  if (json.is_boolean()) return int64_t{json.get<bool>()};
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  for (const double special : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL}) {
    if (json == special_float(special)) return special;
    if (json == special_float(-special)) return -special;
  }
  refuse(json, "a number");
}

// An object's members, each taken once, so that a misspelt key is an error and not a default.
class Members {
 public:
  explicit Members(const Json& json) : json_(json) {
    if (!json.is_object()) refuse(json, "an object");
  }

  template <class Use>
  bool with(const char* key, Use use) {
    taken_.emplace_back(key);
    if (!json_.contains(key)) return false;
    try {
      use(json_[key]);
    } catch (const std::invalid_argument& fault) {
      throw std::invalid_argument(concat(key, ' ', fault.what()));
    }
    return true;
  }

  template <class T>
  bool take(const char* key, T& value) {
    return with(key, [&](const Json& json) { read(json, value); });
  }

  template <class T>
  void need(const char* key, T& value) {
    if (!take(key, value)) throw std::invalid_argument(concat(key, " is missing"));
  }

  template <class Enum, size_t kCount>
  bool choose(const char* key, const std::array<std::string_view, kCount>& names, Enum& choice) {
    return with(key, [&](const Json& json) {
      std::string name;
      read(json, name);
      const auto found = std::ranges::find(names, name);
      if (found == names.end()) {
        std::string known;
        for (const std::string_view each : names) known += concat(known.empty() ? "" : ", ", each);
        refuse(json, concat("one that this release knows (", known, ')'));
      }
      choice = static_cast<Enum>(found - names.begin());
    });
  }

  void finish() const {
    for (const auto& member : json_.items()) {
      if (std::ranges::find(taken_, member.key()) == taken_.end()) {
        throw std::invalid_argument(concat("has the unknown key ", shown(member.key())));
      }
    }
  }

 private:
  const Json& json_;
  std::vector<std::string_view> taken_;
};

void read(const Json& json, DType& dtype) {
  const auto named = dtype_named(json.is_string() ? json.get<std::string>() : "");
  if (!named) refuse(json, "float16/32/64, int8/16/32/64, uint8/16/32/64, bool, str or bytes");
  dtype = *named;
}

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

// Copying a JSON value recurses, and an ordered object takes quadratic time, so both are bounded
// before anything is built.
void check_shape(std::string_view text) {
  std::vector<size_t> keys;  // Of each open object or list.
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      if (text[i] == '\\') ++i;
    } else if (text[i] == '[' || text[i] == '{') {
      keys.push_back(0);
      if (keys.size() > 16)
        throw std::invalid_argument("not a rowcast schema: it nests too deeply");
    } else if (!keys.empty() && (text[i] == ']' || text[i] == '}')) {
      keys.pop_back();
    } else if (!keys.empty() && text[i] == ':' && ++keys.back() > 64) {
      throw std::invalid_argument("not a rowcast schema: an object has too many keys");
    }
  }
}

Json parse(std::string_view text) {
  check_shape(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& fault) {
    throw std::invalid_argument(
        concat("not a rowcast schema: ", printable(clip(fault.what(), 200))));
  }
}

Dialect read_dialect(Members& members) {
  Dialect dialect;
  std::array<std::string_view, kFormats.size()> names;
  std::ranges::transform(kFormats, names.begin(), &FormatTraits::name);
  if (Format format{}; members.choose("format", names, format)) dialect.format = format;
  std::optional<std::string> delimiter;
  members.take("delimiter", delimiter);
  if (delimiter) set_delimiter(dialect, *delimiter);
  each_option(dialect, [&](const char* key, auto& option) { members.take(key, option); });
  return dialect;
}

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
