#include "choose/row_judge.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/random.h"
#include "base/text.h"
#include "base/text_key.h"
#include "schema/dtype.h"
#include "schema/require.h"

namespace rowcast {
namespace {

constexpr uint64_t kMissingValue = 0x6D697373696E6721;

Field as_bytes(const std::string& name) {
  return {.name = name, .kind = Field::Kind::text, .columns = Column(name), .dtype = DType::bytes};
}

// An id has the same fingerprint as text, as an integer and as a float, so that it falls on the
// same side of a split under every schema.
template <class T>
uint64_t fingerprint_of_value(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{value});
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    const bool is_negative = value.starts_with('-');
    const std::string_view digits = value.substr(is_negative ? 1 : 0);
    uint64_t size = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
    if (error != std::errc() || end != digits.end() || (digits[0] == '0' && value.size() > 1))
      return fingerprint(value);
    return is_negative ? 0 - size : size;
  } else {
    const auto number = static_cast<double>(value);
    if (std::isnan(number)) return kMissingValue;
    return std::abs(number) < 0x1p63 && number == std::trunc(number)
               ? static_cast<int64_t>(number)
               : std::bit_cast<uint64_t>(number);
  }
}

void fingerprint_values(const ColumnData& column, std::vector<uint64_t>& found) {
  found.resize(column.length);
  with_elements(column, [&](auto elements) {
    for (size_t row = 0; row < found.size(); ++row)
      found[row] = column.is_null(row) ? kMissingValue : fingerprint_of_value(elements[row]);
  });
}

// The whole condition as text for a fingerprint. `describe` would clip it.
std::string spelled_out(const Condition& condition) {
  std::string text = concat(condition.name.size(), ':', condition.name,
                            static_cast<int>(condition.test), static_cast<int>(condition.meaning));
  const auto write = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      return concat(" t", value.size(), ':', value);
    } else if constexpr (std::is_same_v<T, double>) {
      return concat(" f", std::bit_cast<uint64_t>(value));
    } else {
      return concat(" i", value);
    }
  };
  for (const Value& value : condition.values) text += std::visit(write, value);
  return text + ';';
}

struct Decoded {
  ColumnBatch batch;
  std::vector<size_t> bad_rows;
};

Decoded decode_all(Engine& engine, const Plan& plan, std::span<const std::string_view> records,
                   const PositionOf& position_of) {
  BatchBuilder builder(plan.outputs, OnError::skip);
  builder.reserve(records.size());
  Destination to = builder.destination(0);
  engine.decode(plan, records, OnError::skip, 0, to, nullptr, position_of);
  // Hide the bad rows from the builder, so that it does not drop them and shift the others.
  std::vector<size_t> bad_rows = std::exchange(to.bad_rows, {});
  builder.absorb(to);
  return {std::move(builder).finish(records.size()), std::move(bad_rows)};
}

}  // namespace

bool RowJudge::is_needed(const RowChoice& choice) { return !names_in(choice).empty(); }

size_t RowJudge::add_field(const SchemaData& schema, const char* option, Field fallback) {
  // An inferred field's type may still widen, so the choice uses `fallback` in its place.
  const auto given = schema.grammar == Grammar::lossless
                         ? schema.fields.end()
                         : std::ranges::find(schema.fields, fallback.name, &Field::name);
  const bool is_given = given != schema.fields.end();
  if (fallback.kind != Field::Kind::text) fallback.na = schema.na;
  const Field& field = is_given ? *given : fallback;
  require(std::holds_alternative<Column>(field.columns) && !field.list &&
              field.kind != Field::Kind::digits && !is_tokenized(field),
          option, "= names the field ", shown(field.name),
          ", which has several values in a row; name a column of it, or a field with one");
  const auto same = std::ranges::find_if(own_.fields, [&](const Field& own) {
    return own.name == field.name && own.kind == field.kind && own.dtype == field.dtype;
  });
  if (same != own_.fields.end()) return same - own_.fields.begin();
  own_.fields.push_back(field);
  own_.tables.push_back(is_given ? schema.tables[given - schema.fields.begin()] : Tables());
  if (!is_given) other_names_.push_back(field.name);
  return own_.fields.size() - 1;
}

size_t RowJudge::add_key(const SchemaData& schema, const char* option, const std::string& name) {
  const auto given = std::ranges::find(schema.fields, name, &Field::name);
  const bool has_ids = given != schema.fields.end() &&
                       (given->kind == Field::Kind::hash || given->kind == Field::Kind::vocab);
  if (!has_ids || given->list || !std::holds_alternative<Column>(given->columns))
    return add_field(schema, option, as_bytes(name));
  // Different cells can share an id, so the key is the cell itself.
  own_.fields.push_back(as_bytes(name));
  own_.fields.back().columns = given->columns;
  own_.tables.emplace_back();
  return own_.fields.size() - 1;
}

RowJudge::BoundCondition RowJudge::bind(const SchemaData& schema, const char* option,
                                        const Condition& condition) {
  const auto inferred = std::ranges::find(schema.fields, condition.name, &Field::name);
  Field wanted = field_for(condition);
  if (inferred != schema.fields.end()) {
    if (inferred->kind == Field::Kind::time && wanted.kind == Field::Kind::text)
      wanted = field_for({.name = condition.name, .meaning = Condition::Meaning::times});
    if (inferred->dtype == DType::uint64 && wanted.dtype == DType::int64)
      wanted.dtype = DType::uint64;
  }
  const size_t field = add_field(schema, option, std::move(wanted));

  // Text literals would order "10" before "9". For a number column, binding to its own field makes
  // Comparison refuse them.
  const bool orders_text = is_string(own_.fields[field].dtype) &&
                           condition.test >= Condition::Test::less &&
                           condition.test <= Condition::Test::at_least;
  const bool has_numbers = inferred != schema.fields.end() && inferred->kind == Field::Kind::number;
  return {field,
          Comparison(condition, orders_text && has_numbers ? *inferred : own_.fields[field])};
}

RowJudge::RowJudge(const SchemaData& schema, const ReadOptions& options)
    : split_(options.split.value_or(Split())), split_seed_(options.split_seed.value_or(0)) {
  const RowChoice& choice = options.choice;
  std::string description;
  for (const std::vector<Condition>& all : choice.filters) {
    std::vector<BoundCondition>& bound = filters_.emplace_back();
    for (const Condition& condition : all) {
      bound.push_back(bind(schema, "filters", condition));
      description += spelled_out(condition);
    }
    description += "or";
  }
  for (const Sampling& sampling : choice.sample) {
    if (!sampling.of) continue;
    samplings_.push_back(bind(schema, "sample", *sampling.of));
    description += "sample" + spelled_out(*sampling.of);
  }
  if (!choice.group.empty()) {
    group_ = add_key(schema, "group", choice.group);
    description += concat("group", *group_);
  }
  if (!choice.split_by.empty()) {
    split_by_ = add_key(schema, "split_by", choice.split_by);
    description += concat("split", *split_by_, ' ', std::bit_cast<uint64_t>(split_.start), ' ',
                          std::bit_cast<uint64_t>(split_.stop), ' ', split_seed_);
  }
  fingerprint_ = rowcast::fingerprint(concat(description, fingerprint_of(own_)));
  adapt_to_table(own_);
  own_.chooses_rows = true;
  own_.dialect = schema.dialect;
  own_.path_columns = schema.path_columns;
}

std::shared_ptr<const Plan> RowJudge::plan_for(RecordShape shape) const {
  auto schema = std::make_shared<SchemaData>(own_);
  const FormatTraits& format = traits_of(shape.syntax.format);
  if (format.has_keys && !shape.syntax.by_position) {
    // Its records may have keys that the schema does not read.
    if (!format.has_own_columns) schema->dialect.names.reset();
    schema->dialect.unites = false;
    shape.names = format.shape_of_lines(*schema).names;
    shape.width = static_cast<uint32_t>(shape.names.size());
    // Naming the columns stops libsvm from complaining that no field reads the label.
    schema->dialect.names = shape.names;
  }
  for (size_t i = shape.names.size(); i < shape.width; ++i) shape.names.push_back(default_name(i));
  NameIndex names(shape.names);
  for (const std::string& name : other_names_) {
    require(names.find(name) || find_path_column(*schema, name) || schema->dialect.unites == true,
            "no field, column or folder's key is named ", shown(name), "; the columns are ",
            some_names(shape.names), "; if only some files have it, set union=True");
  }
  return std::make_shared<const Plan>(std::move(schema), std::move(shape));
}

uint64_t RowJudge::fingerprint(const FileLayout& file) const {
  return file.judging_plan ? fingerprint_of_reading(fingerprint_, *file.judging_plan, file)
                           : fingerprint_;
}

uint64_t fingerprint_of_reading(uint64_t fields, const Plan& plan, const FileLayout& file) {
  const Syntax& syntax = plan.shape.syntax;
  std::string text = concat(fields, ' ', plan.shape.width, ' ', syntax.written_delimiter(),
                            syntax.decimal, int{syntax.trim}, int{syntax.uneven},
                            int{syntax.by_position}, int{syntax.lacks_weights},
                            int{plan.schema->dialect.replace_surrogates == true}, syntax.encoding);
  for (const Group& group : plan.groups) {
    for (const Run& run : group.runs) text += concat(' ', run.first, '+', run.count);
    for (const std::optional<uint32_t>& column : group.path_columns)
      text += concat('=', column ? fingerprint(file.path_values[*column]) : 0);
  }
  return fingerprint(text);
}

void RowJudge::judge(Engine& engine, const Plan& plan, std::span<const std::string_view> records,
                     const PositionOf& position_of, Verdicts& verdicts) const {
  const size_t rows = records.size();
  const auto [batch, bad_rows] = decode_all(engine, plan, records, position_of);
  // Zero the bad rows, since their garbage may not be a valid text view.
  for (const ColumnData& column : batch.columns) {
    const size_t size = size_of(column.dtype);
    for (const size_t row : bad_rows) std::fill_n(column.values.get() + row * size, size, 0);
  }
  verdicts.is_kept.assign(rows, filters() ? 0 : 1);
  std::vector<uint8_t> passes;
  for (const std::vector<BoundCondition>& all : filters_) {
    passes.assign(rows, 1);
    for (const auto& [field, comparison] : all) comparison.narrow(batch.columns[field], passes);
    for (size_t row = 0; row < rows; ++row) verdicts.is_kept[row] |= passes[row];
  }
  verdicts.sampling.assign(samplings_.empty() ? 0 : rows, 0);
  for (size_t number = samplings_.size(); number != 0; --number) {
    const auto& [field, comparison] = samplings_[number - 1];
    passes.assign(rows, 1);
    comparison.narrow(batch.columns[field], passes);
    for (size_t row = 0; row < rows; ++row)
      verdicts.sampling[row] =
          passes[row] != 0 ? static_cast<uint8_t>(number) : verdicts.sampling[row];
  }
  if (split_by_) {
    fingerprint_values(batch.columns[*split_by_], verdicts.group);
    verdicts.is_in_split.resize(rows);
    for (size_t row = 0; row < rows; ++row) {
      const double place =
          static_cast<double>(Random{split_seed_, verdicts.group[row]}.below(uint64_t{1} << 53)) *
          0x1p-53;
      verdicts.is_in_split[row] = place >= split_.start && place < split_.stop ? 1 : 0;
    }
  }
  if (group_) fingerprint_values(batch.columns[*group_], verdicts.group);
  verdicts.is_unreadable.assign(rows, 0);
  for (const size_t row : bad_rows) {
    verdicts.is_unreadable[row] = verdicts.is_kept[row] = 1;
    if (split_by_) verdicts.is_in_split[row] = 1;
    if (!samplings_.empty()) verdicts.sampling[row] = 0;
  }
}

void RowJudge::judge(Engine& engine, const Chunk& chunk, const FileLayout& file,
                     Verdicts& verdicts) const {
  const auto position_of = [&file](size_t /*row*/) {
    return RecordPosition{file.name, 0, file.path_values};
  };
  judge(engine, *file.judging_plan, std::span(chunk.records.text).subspan(chunk.first), position_of,
        verdicts);
}

std::vector<size_t> find_unreadable(Engine& engine, const Plan& plan,
                                    std::span<const std::string_view> records,
                                    const PositionOf& position_of) {
  return decode_all(engine, plan, records, position_of).bad_rows;
}

std::vector<std::string> names_in(const RowChoice& choice) {
  std::vector<std::string> names;
  for (const std::vector<Condition>& all : choice.filters) {
    for (const Condition& condition : all) names.push_back(condition.name);
  }
  for (const Sampling& sampling : choice.sample) {
    if (sampling.of) names.push_back(sampling.of->name);
  }
  for (const std::string& name : {choice.group, choice.split_by}) {
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

void throw_nothing_kept(const RowChoice& choice) {
  std::string text;
  for (const std::vector<Condition>& all : choice.filters) {
    for (const Condition& condition : all)
      text += concat(&condition != all.data() ? " and "
                     : text.empty()           ? ""
                                              : " or ",
                     describe(condition));
  }
  throw std::invalid_argument(
      concat("the filters keep no rows: nothing has ", clip(text, 400),
             "; check the names, and the values with their types and spelling"));
}

}  // namespace rowcast
