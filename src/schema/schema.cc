// Builds a schema, with every check that needs no data.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_set>

#include "base/text.h"
#include "schema/binding.h"
#include "schema/dtype.h"
#include "schema/require.h"
#include "schema/schema_data.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

using Kind = Field::Kind;

// Returns how many columns there are, or 0 for a slice.
size_t validate_columns(const Columns& columns) {
  const auto check = [](int64_t position) {
    const auto limit = static_cast<int64_t>(kMostColumns);
    require(position >= -limit && position <= limit, "column ", position,
            " is past the limit of 1,000,000 columns");
  };
  if (const auto* slice = std::get_if<Slice>(&columns)) {
    require(slice->step != 0, "a slice's step cannot be 0");
    for (const int64_t bound : {slice->start.value_or(0), slice->stop.value_or(0), slice->step}) {
      check(bound);
    }
    return 0;
  }
  const std::span<const Column> listed = listed_columns(columns);
  require(!listed.empty(), "it has no columns");
  for (const Column& column : listed) {
    if (const auto* position = std::get_if<int64_t>(&column)) {
      check(*position >= 0 && *position < INT64_MAX ? *position + 1 : *position);
    }
  }
  return listed.size();
}

// Gives equal values one spelling, so that equal schemas have equal JSON.
void normalize(std::optional<Value>& value, DType dtype, std::string_view option) {
  if (!value) return;
  if (is_string(dtype)) {
    const auto* text = std::get_if<std::string>(&*value);
    require(text != nullptr, option, " must be a string");
    require(dtype == DType::bytes || is_utf8(*text), option, " must be UTF-8");
    return;
  }
  const std::optional<uint64_t> bits = bits_of(*value, dtype);
  if (!bits) throw std::invalid_argument(concat(option, " is not a value of ", name_of(dtype)));
  if (is_signed_integer(dtype)) {
    value = static_cast<int64_t>(*bits);
  } else if (!is_float(dtype)) {
    value = *bits;
  } else if (const auto* whole = std::get_if<int64_t>(&*value)) {
    value = static_cast<double>(*whole);
  } else if (const auto* natural = std::get_if<uint64_t>(&*value)) {
    value = static_cast<double>(*natural);
  }
}

WordTable::Shared table_of(const std::vector<std::string>& words) {
  WordTable::Builder builder;
  for (const std::string& word : words) builder.add(word);
  return std::move(builder).finish();
}

void settle_table(WordTable::Shared& table, const Field& field) {
  // Keras's vocabularies start with an "[UNK]" for each out-of-vocabulary slot. Drop those.
  size_t marks = 0;
  while (marks < table->size() && (*table)[marks] == "[UNK]") ++marks;
  if (field.kind == Kind::vocab && marks != 0 && marks == field.oov_buckets) {
    WordTable::Builder builder;
    for (size_t i = marks; i < table->size(); ++i) builder.add((*table)[i]);
    table = std::move(builder).finish();
  }
  // With a vocabulary for each column, one may be empty because no word was common enough.
  require(table->size() != 0 || !field.vocabularies.empty(), "the vocabulary is empty");
  if (const auto word = table->repeated())
    throw std::invalid_argument("the vocabulary repeats " + shown(*word));
}

void settle_tokenizer(Tables& tables, Field& field) {
  TokenOptions& options = field.tokens;
  require(is_utf8(options.tokenizer), "a tokenizer.json must be UTF-8");
  if (tables.empty()) tables = {table_of({std::exchange(options.tokenizer, {})})};
  require(tables[0]->size() == 1 && !(*tables[0])[0].empty(), "tokenizer is missing");
  const Tokenizer& tokenizer = Tokenizer::of(*tables[0]);
  require(tokenizer.bpe() != nullptr ? field.kind == Kind::tokens : tokenizer.host() != nullptr,
          field.kind == Kind::chat ? "a Chat" : "a tokenizer that is not byte-level BPE",
          " needs Python; load the schema there, with Schema.from_json(text, tokenizers=[...])");
  const auto [front, back] = tokenizer.special_tokens();
  require(!options.special || options.length.value_or(UINT32_MAX) > front + back,
          "length leaves no room beside the tokenizer's ", counted(front + back, "special token"));
}

// Builds the field's word tables. A table that already exists replaces the field's own words.
void settle_tables(Tables& tables, Field& field) {
  if (is_tokenized(field)) return settle_tokenizer(tables, field);
  if (field.kind != Kind::vocab && field.kind != Kind::lookup) return;
  tables.resize(std::max<size_t>(field.vocabularies.size(), 1));
  for (size_t i = 0; i < tables.size(); ++i) {
    std::vector<std::string>& words =
        field.vocabularies.empty() ? field.vocabulary : field.vocabularies[i];
    if (!tables[i]) tables[i] = table_of(words);
    settle_table(tables[i], field);
    if (field.kind == Kind::vocab) words = std::vector<std::string>();
  }
}

void normalize(std::vector<Value>& values, DType dtype, std::string_view option) {
  for (Value& value : values) {
    std::optional<Value> one = value;
    normalize(one, dtype, option);
    value = std::move(*one);
  }
}

void validate_pairs(const Field& field, const ListOptions& list, const PairOptions& pairs) {
  const bool has_integers =
      field.kind == Kind::number && !is_float(field.dtype) && field.dtype != DType::boolean;
  require(
      has_integers || field.kind == Kind::hash || field.kind == Kind::vocab,
      "the keys of Pairs are a Hash, a Vocab or a Number with an integer dtype such as \"int64\"");
  require(std::holds_alternative<Column>(field.columns), "Pairs takes one column");
  require(!is_string(pairs.dtype), "the dtype of Pairs must be a number type");
  require(list.has_separator && !list.length, "Pairs takes a separator and a width, and no length");
  require(static_cast<unsigned char>(pairs.assign) < 0x80 && !is_space(pairs.assign) &&
              pairs.assign != list.separator,
          "assign must be an ASCII character other than the separator and white space");
  require(pairs.width.value_or(1) >= 1 && pairs.width.value_or(1) <= kMostColumns,
          "width must be from 1 to 1,000,000; leave it out for sparse rows");
}

void validate_list(const Field& field, ListOptions& list, const Dialect& dialect) {
  require(kind_of(field).fits_in_list,
          "a List holds Number, Hash, Vocab, Text, Time, Lookup or Json, not ",
          field.kind == Kind::digits ? "Digits" : "tokens");
  require(field.defaults.empty(), "a List takes one default");
  require(list.length || !list.keep_last, "keep needs length");
  require(list.length || !list.pad_left, "pad_side needs length");
  require(static_cast<unsigned char>(list.separator) < 0x80 && !is_line_end(list.separator),
          "the separator must be an ASCII character other than a line end");
  if (list.pairs) validate_pairs(field, list, *list.pairs);
  if (!list.has_separator) list.separator = ',';
  require((field.kind != Kind::number && !list.pairs) ||
              list.separator != dialect.decimal.value_or('.'),
          "the separator cannot also be the decimal mark");
  require(list.length.value_or(1) >= 1 && list.length.value_or(1) <= kMostColumns,
          "length must be from 1 to 1,000,000");
  require(list.length || !list.pad, "pad needs length");
  normalize(list.pad, field.dtype, "pad");
}

void validate_lists(Field& field, const Dialect& dialect) {
  require(field.list || field.outer_lists.empty(), "outer_lists needs list");
  require(field.outer_lists.size() < kDeepestNesting, "lists nest past the limit of ",
          kDeepestNesting, " levels");
  if (field.list) validate_list(field, *field.list, dialect);
  for (ListOptions& list : field.outer_lists) {
    require(!list.pairs && pairs_of(field) == nullptr, "a List cannot hold Pairs");
    validate_list(field, list, dialect);
  }
  // NumPy's arrays have at most 32 dimensions.
  size_t lengths = 0;
  size_t items = 1;
  for (const ListOptions* list : lists_of(field)) {
    require(!list->length || ++lengths <= 30, "over the limit of 30 lists have a length");
    require((items *= list->length.value_or(1)) <= 100'000'000,
            "the lengths multiply to over the limit of 100,000,000 items");
  }
}

// Whether the field is more deeply nested than a plain list in one column.
bool is_nested(const Field& field) {
  const auto has_items = [](const Column& column) {
    const auto* name = std::get_if<std::string>(&column);
    return name != nullptr && name->find("[]") != std::string::npos;
  };
  return field.list && !field.list->pairs &&
         (!field.outer_lists.empty() || field.kind == Kind::json ||
          std::ranges::any_of(listed_columns(field.columns), has_items));
}

// Returns how many columns the field lists.
size_t validate_field(Field& field, const SchemaData& schema) {
  const size_t count = validate_columns(field.columns);
  const FieldKind& traits = kind_of(field);
  if (!traits.chooses_dtype) field.dtype = traits.usual_dtype;
  require(is_string(field.dtype) == is_string(traits.usual_dtype), "dtype ", name_of(field.dtype),
          field.kind == Kind::text ? " is not str or bytes" : " is not a number type");
  require(is_tensorflow(schema.grammar) || ((traits.takes_default || !field.default_value) &&
                                            (field.kind == Kind::number || !field.na)),
          "only a Number takes default and na");
  require(field.kind == Kind::number || (field.defaults.empty() && field.base == 10),
          "only a Number takes base, or a default for each column");
  require(field.defaults.empty() || !field.default_value,
          "set default_value or defaults, not both");
  require(field.vocabularies.empty() || (field.kind == Kind::vocab && field.vocabulary.empty()),
          "only a Vocab takes a vocabulary for each column, in place of one for all");
  for (const size_t given : {field.defaults.size(), field.vocabularies.size()})
    require(given == 0 || count == 0 || given == count, "it has ", given,
            " defaults or vocabularies for ", counted(count, "column"));
  normalize(field.defaults, field.dtype, "default");
  normalize(field.values, field.dtype, "a value");

  normalize(field.default_value, field.dtype, "default");
  if (traits.validate != nullptr) traits.validate(field, count);
  validate_lists(field, schema.dialect);
  return count;
}

}  // namespace

Schema SchemaData::make(SchemaData data) {
  require(!data.fields.empty(), "a schema needs at least one field");
  validate(data.dialect, data.grammar);
  data.tables.resize(data.fields.size());
  data.derived = std::make_shared<Derived>();
  std::unordered_set<std::string_view> names(data.fields.size());
  size_t columns = 0;
  for (size_t i = 0; i < data.fields.size(); ++i) {
    Field& field = data.fields[i];
    try {
      require(!field.name.empty() && is_utf8(field.name), "a name must be UTF-8, and not empty");
      require(names.insert(field.name).second, "the name is used twice");
      columns += validate_field(field, data);
      require(columns <= kMostColumns, "the schema is over the limit of 1,000,000 columns");
      settle_tables(data.tables[i], field);
    } catch (const std::invalid_argument& fault) {
      refuse(field, fault.what());
    }
  }
  require(data.grammar != Grammar::standard || !names.contains(kValidName),
          "the field name \"valid\" is reserved for on_error=\"mask\"; choose another");
  const auto chats = std::ranges::count(data.fields, Kind::chat, &Field::kind);
  require(chats + (names.contains(kLabelsName) ? 1 : 0) <= 1,
          "a Chat also gives \"labels\", so a schema has one Chat, and no field of that name");
  if (data.dialect.width || data.dialect.names || traits_of(data.dialect.format).has_keys)
    check_columns_exist(data);
  return Schema(std::make_shared<const SchemaData>(std::move(data)));
}

std::vector<const ListOptions*> lists_of(const Field& field) {
  std::vector<const ListOptions*> lists;
  lists.reserve(field.outer_lists.size() + (field.list ? 1 : 0));
  for (const ListOptions& list : field.outer_lists) lists.push_back(&list);
  if (field.list) lists.push_back(&*field.list);
  return lists;
}

void adapt_to_table(SchemaData& schema) {
  schema.treatments.resize(schema.fields.size());
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    Field& field = schema.fields[i];
    Treatment& treatment = schema.treatments[i];
    treatment.has_nulls = is_string(field.dtype) && (!is_ragged(field) || treatment.has_null_lists);
    const auto* fill = field.default_value ? std::get_if<double>(&*field.default_value) : nullptr;
    const bool is_filled =
        !field.defaults.empty() || (field.default_value && (fill == nullptr || !std::isnan(*fill)));
    if (!kind_of(field).takes_default || holds_words(field) ||
        (field.list && !treatment.has_null_lists) || is_filled)
      continue;
    treatment.has_nulls = true;
    if (!field.default_value) field.default_value = int64_t{0};
  }
}

Schema for_table(const Schema& schema, bool parses_dates) {
  SchemaData data = *SchemaData::of(schema);
  for (const Field& field : data.fields) {
    Treatment& treatment =
        data.treatments.emplace_back(Treatment{.has_null_lists = is_nested(field)});
    if (!parses_dates || field.kind != Kind::time) continue;
    treatment.time_form = field.unit == Field::TimeUnit::days ? TimeForm::date
                          : lowercase(field.format).find("%z") != std::string::npos
                              ? TimeForm::zoned
                              : TimeForm::local;
  }
  adapt_to_table(data);
  return SchemaData::make(std::move(data));
}

size_t find_field(const SchemaData& schema, std::string_view name) {
  const auto found = std::ranges::find(schema.fields, name, &Field::name);
  if (found != schema.fields.end()) return found - schema.fields.begin();
  std::vector<std::string> names;
  names.reserve(schema.fields.size());
  for (const Field& field : schema.fields) names.push_back(field.name);
  throw std::invalid_argument(concat("the schema has no field named ", shown(name),
                                     "; its fields are ", some_names(names)));
}

Schema::Schema(std::shared_ptr<const SchemaData> data) : data_(std::move(data)) {}

Schema::Schema(std::vector<Field> fields, Dialect dialect)
    : Schema(SchemaData::make({.fields = std::move(fields), .dialect = std::move(dialect)})) {}

const std::vector<Field>& Schema::fields() const {
  std::call_once(data_->derived->has_fields, [&] {
    std::vector<Field>& fields = data_->derived->fields = data_->fields;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (is_tokenized(fields[i])) fields[i].tokens.tokenizer = (*data_->tables[i][0])[0];
      for (size_t at = 0; fields[i].kind == Kind::vocab && at < data_->tables[i].size(); ++at) {
        auto& words =
            fields[i].vocabularies.empty() ? fields[i].vocabulary : fields[i].vocabularies[at];
        const WordTable& table = *data_->tables[i][at];
        for (size_t number = 0; number < table.size(); ++number) words.emplace_back(table[number]);
      }
    }
  });
  return data_->derived->fields;
}

const Dialect& Schema::dialect() const { return data_->dialect; }

bool Schema::operator==(const Schema& other) const {
  return outline_of(*data_) == outline_of(*other.data_);
}

}  // namespace rowcast
