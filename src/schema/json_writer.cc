// Writes a schema as JSON.
#include <algorithm>

#include "schema/dtype.h"
#include "schema/json.h"

namespace rowcast {
namespace {

using namespace stored;

Json write(const std::string& text) {
  if (is_utf8(text)) return text;
  return {{"bytes", std::vector<uint8_t>(text.begin(), text.end())}};
}
Json write(char byte) { return write(std::string(1, byte)); }
Json write(std::integral auto number) { return number; }
Json write(double number) {
  return std::isfinite(number) ? Json(number) : Json(special_float(number));
}
template <class... Types>
Json write(const std::variant<Types...>& value) {
  return std::visit([](const auto& held) { return write(held); }, value);
}
template <class T>
Json write(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(write(value));
  return list;
}

Json write(Field::TimeUnit unit) { return kUnits.at(static_cast<size_t>(unit)); }
Json write(const std::vector<uint64_t>& counts) {
  return counts.size() == 1 ? Json(counts[0]) : Json(counts);
}

Json write_columns(const Columns& columns) {
  if (const auto* one = std::get_if<Column>(&columns)) return write(*one);
  if (const auto* slice = std::get_if<Slice>(&columns)) {
    const auto bound = [](std::optional<int64_t> at) { return at ? Json(*at) : Json(); };
    return {{"slice", Json::array({bound(slice->start), bound(slice->stop), slice->step})}};
  }
  const auto& list = std::get<std::vector<Column>>(columns);
  const auto* first = std::get_if<int64_t>(list.data());
  int64_t next = first != nullptr ? *first : 0;
  const auto is_next = [&](const Column& column) { return column == Column(next++); };
  if (list.size() < 4 || first == nullptr || !std::ranges::all_of(list, is_next)) {
    return write(list);
  }
  return {{"range", Json::array({*first, next})}};
}

constexpr size_t kMostWordsInline = 4096;

bool is_large(const WordTable& table) { return table.size() > kMostWordsInline; }

Json write_words(const WordTable& table) {
  if (is_large(table)) return {{kHeld, table.key()}};
  Json list = Json::array();
  for (size_t i = 0; i < table.size(); ++i) list.push_back(write(std::string(table[i])));
  return list;
}

// Appends the table as a JSON list, exactly as dump() would, without building a value per word.
void append_words(std::string& text, const WordTable& table) {
  const auto is_plain = [](char c) { return c >= ' ' && c < 0x7F && c != '"' && c != '\\'; };
  for (size_t i = 0; i < table.size(); ++i) {
    text += i == 0 ? '[' : ',';
    if (std::ranges::all_of(table[i], is_plain)) {
      ((text += '"') += table[i]) += '"';
    } else {
      text += write(std::string(table[i])).dump();
    }
  }
  text += ']';
}

Json write_list(const ListOptions& list) {
  Json json = {{"separator", list.has_separator ? write(list.separator) : Json()}};
  if (list.length) json["length"] = *list.length;
  if (list.pad) json["pad"] = write(*list.pad);
  if (list.keep_last) json["keep"] = kKept[1];
  if (list.pad_left) json["pad_side"] = kPadSides[1];
  if (list.trim) json["trim"] = true;
  if (const std::optional<PairOptions>& pairs = list.pairs) {
    json["pairs"] = {{"assign", write(pairs->assign)}, {"dtype", name_of(pairs->dtype)}};
    if (pairs->width) json["pairs"]["width"] = *pairs->width;
  }
  return json;
}

void write_tokens(const Field& field, const WordTable& tokenizer, Json& json) {
  const TokenOptions& options = field.tokens;
  json["tokenizer"] = {{kHeld, tokenizer.key()}};
  json["pad"] = options.pad;
  if (options.length) json["length"] = *options.length;
  if (options.keep_last) json["keep"] = kKept[1];
  if (options.pad_left) json["pad_side"] = kPadSides[1];
  if (!options.special) json["special"] = false;
  if (options.eos) json["eos"] = *options.eos;
  if (options.trains_on_all) json["train_on"] = kTrained[1];
}

Json write_field(const Field& field, const Tables& tables) {
  Json json = {{"name", field.name},
               {"type", kind_of(field).name},
               {"columns", write_columns(field.columns)}};
  if (kind_of(field).chooses_dtype) json["dtype"] = name_of(field.dtype);
  if (field.default_value) json["default"] = write(*field.default_value);
  if (!field.defaults.empty()) json["default"] = write(field.defaults);
  for (const KindOption& option : kind_of(field).options) {
    const auto store = [&]<class Member>(Member member) {
      if constexpr (std::is_same_v<Member, KindOption::Vocabularies>) {
        Json each = Json::array();
        for (const WordTable::Shared& table : tables) each.push_back(write_words(*table));
        json[option.key] = std::move(field.vocabularies.empty() ? each[0] : each);
      } else if constexpr (std::is_same_v<Member, TokenOptions Field::*>) {
        write_tokens(field, *tables[0], json);
      } else if (option.stored != KindOption::Stored::if_changed ||
                 field.*member != Field().*member) {
        json[option.key] = write(field.*member);
      }
    };
    std::visit(store, option.member);
  }
  if (field.na) json["na"] = write(*field.na);
  if (field.list) json["list"] = write_list(*field.list);
  for (const ListOptions& list : field.outer_lists) json["outer_lists"].push_back(write_list(list));
  return json;
}

}  // namespace

std::string stored::whole_json(const SchemaData& schema) {
  const std::string outline = outline_of(schema);
  const Tables tables = large_tables(schema);
  size_t size = outline.size();
  for (const WordTable::Shared& table : tables) size += table->packed().size();
  std::string text;
  text.reserve(size);
  size_t done = 0;
  for (const WordTable::Shared& table : tables) {
    // This cannot match inside a JSON string, where quotes are escaped.
    const std::string mention = Json{{kHeld, table->key()}}.dump();
    const size_t at = outline.find(mention, done);
    text.append(outline, done, at - done);
    // A table that is not large is a tokenizer, whose one word is its description.
    is_large(*table) ? append_words(text, *table) : void(text += Json((*table)[0]).dump());
    done = at + mention.size();
  }
  text.append(outline, done);
  return text;
}

std::string outline_of(const SchemaData& schema) {
  Json json = {{"version", kVersion}};
  if (schema.dialect.format) json["format"] = traits_of(schema.dialect.format).name;
  if (const auto delimiter = delimiter_of(schema.dialect)) json["delimiter"] = write(*delimiter);
  each_option(schema.dialect, [&](const char* key, const auto& option) {
    if (option) json[key] = write(*option);
  });
  if (is_tensorflow(schema.grammar)) {
    json["grammar"] = kGrammars.at(static_cast<size_t>(schema.grammar));
    json["open_ended"] = schema.open_ended;
  }
  Json& list = json["fields"] = Json::array();
  for (size_t i = 0; i < schema.fields.size(); ++i)
    list.push_back(write_field(schema.fields[i], schema.tables[i]));
  return json.dump();
}

Tables large_tables(const SchemaData& schema) {
  Tables large;
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    for (const WordTable::Shared& table : schema.tables[i]) {
      if (is_tokenized(schema.fields[i]) ||
          (schema.fields[i].kind == Kind::vocab && is_large(*table)))
        large.push_back(table);
    }
  }
  return large;
}

uint64_t fingerprint_of(const SchemaData& schema) {
  std::call_once(schema.derived->has_fingerprint,
                 [&] { schema.derived->fingerprint = fingerprint(whole_json(schema)); });
  return schema.derived->fingerprint;
}

std::string Schema::to_json() const { return whole_json(*data_); }

}  // namespace rowcast
