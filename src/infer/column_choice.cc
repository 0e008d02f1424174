#include "infer/column_choice.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <unordered_set>

#include "base/text.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view kMixture =
    " has values of several kinds, or nested ones, that no field takes";

// The fields from `first` on give way to those before them, and to "valid".
void make_names_unique(std::vector<Field>& fields, size_t first) {
  std::unordered_set<std::string> reserved = {std::string(kValidName)};
  std::unordered_set<std::string> taken = reserved;
  for (size_t i = 0; i < fields.size(); ++i) {
    taken.insert(fields[i].name);
    if (i < first) reserved.insert(fields[i].name);
  }
  for (Field& field : std::span(fields).subspan(first)) {
    if (!reserved.contains(field.name)) continue;
    while (!taken.insert(field.name).second) field.name += '_';
  }
}

}  // namespace

ColumnChoice::ColumnChoice(const Survey& survey, const Inference& inference)
    : survey_(survey),
      inference_(inference),
      names_(survey.dialect.names.value()),
      given_types_(names_.size()) {
  // A delimiter that ends each row adds a column to those that the user named.
  const auto& named = inference.dialect.names;
  const bool has_trailing =
      named && names_.size() == named->size() + 1 && names_.back() == default_name(named->size());
  columns_.resize(names_.size() - (has_trailing ? 1 : 0));
  std::iota(columns_.begin(), columns_.end(), 0);
  if (inference.columns) columns_ = bind("columns", *inference.columns);
  std::vector<uint8_t> is_out(names_.size());
  for (const uint32_t column :
       inference.exclude ? bind("exclude", *inference.exclude) : ColumnNumbers())
    is_out[column] = 1;
  if (inference.label) label_ = bind("label", *inference.label)[0];
  if (inference.weight) weight_ = bind("weight", *inference.weight)[0];
  if (weight_ && (!label_ || label_ == weight_))
    throw std::invalid_argument("weight needs label to be another column");
  for (const std::optional<uint32_t> target : {label_, weight_}) {
    if (!target) continue;
    columns_.push_back(*target);
    is_out[*target] = 0;
  }
  ColumnNumbers kept;
  for (const uint32_t column : columns_) {
    const SurveyedColumn& surveyed = survey.columns[column];
    const bool is_named = inference.columns || column == label_ || column == weight_;
    if (std::exchange(is_out[column], 1) != 0 || (surveyed.is_unused && !is_named)) continue;
    if (surveyed.is_mixture && is_named)
      throw std::invalid_argument(concat("key ", shown(names_[column]), kMixture));
    (surveyed.is_mixture ? left_out_ : kept).push_back(column);
  }
  columns_ = std::move(kept);
  if (columns_.empty() && !left_out_.empty())
    throw std::invalid_argument(concat("key ", shown(names_[left_out_[0]]), kMixture));
  if (columns_.empty()) throw std::invalid_argument("columns= and exclude= leave no column");
  std::vector<Column> typed;
  typed.reserve(inference.types.size());
  for (const auto& [column, dtype] : inference.types) typed.push_back(column);
  const ColumnNumbers positions = bind("types", typed);
  for (size_t i = 0; i < positions.size(); ++i)
    given_types_[positions[i]] = inference.types[i].second;
}

bool ColumnChoice::fits(const Survey& survey, const Inference& inference) {
  try {
    return !ColumnChoice(survey, inference).columns().empty();
  } catch (const std::invalid_argument&) {
    return false;
  }
}

Dialect ColumnChoice::dialect() const {
  Dialect dialect = survey_.dialect;
  if (!std::ranges::all_of(columns_,
                           [&](uint32_t column) { return survey_.columns[column].needs_names; }))
    dialect.names = inference_.dialect.names;
  return dialect;
}

ColumnNumbers ColumnChoice::bind(const char* option, const Columns& columns) const {
  const auto width = static_cast<int64_t>(names_.size());
  NameIndex index(names_);
  for (const Column& column : listed_columns(columns)) {
    const auto* at = std::get_if<int64_t>(&column);
    if (at != nullptr ? *at >= -width && *at < width
                      : index.find(std::get<std::string>(column)).has_value())
      continue;
    throw std::invalid_argument(
        concat(option, "= has ", at != nullptr ? concat(*at) : shown(std::get<std::string>(column)),
               ", but the ", counted(width, "column"), " are ", some_names(names_)));
  }
  if (const auto* slice = std::get_if<Slice>(&columns); slice != nullptr && slice->step == 0)
    throw std::invalid_argument("a slice's step cannot be 0");
  return bind_columns({.fields = {{.name = option, .columns = columns}}},
                      static_cast<uint32_t>(width), names_)[0];
}

bool ColumnChoice::is_feature(uint32_t column) const {
  if (!label_ || column == label_ || column == weight_) return false;
  const SurveyedColumn& surveyed = survey_.columns[column];
  if (surveyed.list || surveyed.is_unused || !surveyed.may_be_feature) return false;
  if (given_types_[column]) return given_types_[column] == DType::float32;
  return surveyed.evidence.suits_features() && surveyed.notes.packed_digits() == 0;
}

DType ColumnChoice::type_of(uint32_t column) const {
  const SurveyedColumn& surveyed = survey_.columns[column];
  if (given_types_[column]) return *given_types_[column];
  if (inference_.has_nulls && !surveyed.list && !surveyed.is_float)
    return surveyed.evidence.best_nullable_type();
  const DType dtype = surveyed.is_float ? DType::float32 : surveyed.evidence.best_type();
  return inference_.has_nulls && dtype == DType::float32 ? DType::float64 : dtype;
}

Field ColumnChoice::field_of(uint32_t column, DType dtype, bool expects_gaps) const {
  const SurveyedColumn& surveyed = survey_.columns[column];
  Field field{.name = names_[column].empty() ? default_name(column) : names_[column],
              .columns = Column(names_[column]),
              .dtype = dtype,
              .list = surveyed.list};
  if (field.list && field.list->pairs) {
    field.list->pairs->dtype = std::exchange(field.dtype, DType::int64);
    return field;
  }
  if (is_string(dtype)) {
    field.kind = Field::Kind::text;
    return field;
  }
  field.na = survey_.na;
  if (is_float(dtype) && (expects_gaps || surveyed.evidence.has_gaps())) field.default_value = kGap;
  if (surveyed.default_value) field.default_value = surveyed.default_value;
  return field;
}

SchemaData ColumnChoice::for_widening() const {
  SchemaData data{.dialect = inference_.dialect,
                  .grammar = Grammar::lossless,
                  .na = survey_.na,
                  .inferred_width = static_cast<uint32_t>(names_.size())};
  // What is not certain to hold for every file is left for each file's own detection.
  if (survey_.decimal_comma) data.dialect.decimal = ',';
  const bool is_keyed = traits_of(survey_.dialect.format).has_keys;
  if (data.dialect.names || is_keyed) data.dialect.names = names_;
  data.dialect.format = survey_.dialect.format.value_or(Format::csv);
  const bool is_picked = inference_.columns || inference_.dialect.names;
  if (is_keyed && !survey_.is_whole)
    data.unsampled = is_picked ? Unsampled::kinds : Unsampled::kinds_and_columns;
  for (const uint32_t column : columns_) {
    const Evidence& evidence = survey_.columns[column].evidence;
    const bool is_fixed = given_types_[column] || survey_.columns[column].is_final;
    // As an integer, one that is too long for a feature would not be noticed.
    const bool is_checked = !is_fixed && is_feature(column) && evidence.allows(DType::float32);
    data.fields.push_back(field_of(column, is_checked ? DType::float32 : type_of(column), true));
    data.treatments.push_back(
        {.is_fixed = is_fixed, .is_undecided = !is_fixed && evidence.has_only_missing_words()});
  }
  make_names_unique(data.fields, 0);
  if (inference_.has_nulls) adapt_to_table(data);
  return data;
}

Schema ColumnChoice::schema(bool expects_gaps) const {
  if (label_) return labelled_schema();
  std::vector<Field> fields;
  for (const uint32_t column : columns_)
    fields.push_back(field_of(column, type_of(column), expects_gaps));
  make_names_unique(fields, 0);
  return Schema(std::move(fields), dialect());
}

Schema ColumnChoice::labelled_schema() const {
  // With no names, positions keep the schema of a wide file short.
  const bool by_position = survey_.dialect.header == false && !inference_.dialect.names;
  const auto column_of = [&](uint32_t column) {
    return by_position ? Column(int64_t{column}) : Column(names_[column]);
  };
  std::vector<Column> features;
  std::vector<Field> others;
  for (const uint32_t column : columns_) {
    if (is_feature(column)) features.push_back(column_of(column));
    if (is_feature(column) || column == label_ || column == weight_) continue;
    Field& field = others.emplace_back(field_of(column, type_of(column), true));
    if (const uint32_t digits = survey_.columns[column].notes.packed_digits();
        digits != 0 && !given_types_[column] && !field.list)
      field = {.name = field.name, .kind = Field::Kind::digits, .digits = digits};
    field.columns = column_of(column);
  }
  std::vector<Field> fields;
  if (!features.empty()) {
    fields.push_back({.name = "features",
                      .columns = std::move(features),
                      .default_value = kGap,
                      .na = survey_.na});
  } else if (const auto packed = std::ranges::find(others, Field::Kind::digits, &Field::kind);
             packed != others.end()) {
    fields.emplace_back(std::move(*packed)).name = "features";
    others.erase(packed);
  }
  for (const auto& [name, column] : {std::pair("label", label_), {"weight", weight_}}) {
    if (!column) continue;
    const DType dtype =
        column == weight_ ? given_types_[*column].value_or(DType::float32) : type_of(*column);
    Field& field = fields.emplace_back(field_of(*column, dtype, false));
    field.name = name;
    field.columns = column_of(*column);
  }
  const size_t reserved = fields.size();
  fields.insert(fields.end(), others.begin(), others.end());
  make_names_unique(fields, reserved);
  Dialect dialect = this->dialect();
  if (by_position)
    std::tie(dialect.names, dialect.width) =
        std::pair(std::nullopt, static_cast<uint32_t>(names_.size()));
  return Schema(std::move(fields), std::move(dialect));
}

void ColumnChoice::doubt_types(Notices& notices) const {
  if (!left_out_.empty()) {
    std::vector<std::string> names;
    for (const uint32_t column : left_out_) names.push_back(names_[column]);
    notices.post(0, survey_.path,
                 {Doubt::left_out, 0,
                  concat("left out ", some_names(names), ": each", kMixture,
                         "; list them in exclude= to settle it")});
  }
  for (const uint32_t column : columns_) {
    const auto post = [&](Doubt kind, std::string_view type, const CellExample& cell,
                          std::string_view fix) {
      notices.post(
          0, cell.path,
          {kind, cell.line,
           concat("column ", shown(names_[column]), " is read as ", type, shown(cell.text), fix)});
    };
    if (given_types_[column]) continue;
    if (const CellExample* word = survey_.columns[column].notes.odd_word()) {
      post(Doubt::odd_cells, "text, because of ", *word,
           "; if it holds numbers, list such cells in na=, or pass over extra headers with "
           "skip_rows=; if not, set types=");
    }
    const CellExample* list = survey_.columns[column].notes.likely_list();
    if (list != nullptr && !inference_.dialect.decimal &&
        !survey_.columns[column].evidence.is_text())
      post(Doubt::decimal_comma, "decimals, though it has ", *list,
           R"(; set decimal="." if such cells are lists, or decimal="," if not)");
  }
}

}  // namespace rowcast
