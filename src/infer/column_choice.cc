#include "infer/column_choice.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <unordered_set>

#include "base/text.h"
#include "schema/dtype.h"
#include "schema/require.h"

namespace rowcast {
namespace {

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

// Appends "_" to the names from `first` on that clash with "valid", or with a field before `first`.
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
    : survey_(survey), inference_(inference), given_types_(survey.columns.size()) {
  for (const SurveyedColumn& column : survey.columns) {
    names_.push_back(column.name);
    width_ += column.is_of_path ? 0 : 1;
  }
  columns_.resize(names_.size());
  std::iota(columns_.begin(), columns_.end(), 0);
  // A delimiter that ends each row adds a column to those that the user named.
  if (const auto& named = inference.dialect.names;
      named && width_ == named->size() + 1 && names_[width_ - 1] == default_name(named->size()))
    std::erase(columns_, width_ - 1);
  if (inference.columns) {
    columns_ = bind("columns", *inference.columns);
    if (inference.dialect.file_column && width_ != names_.size())
      columns_.push_back(static_cast<uint32_t>(names_.size() - 1));
    picks_parents_ =
        std::ranges::any_of(listed_columns(*inference.columns),
                            [&, index = NameIndex(names_)](const Column& column) mutable {
                              const auto* name = std::get_if<std::string>(&column);
                              return name != nullptr && !index.find(*name);
                            });
  }
  std::vector<uint8_t> is_out(names_.size());
  for (const uint32_t column :
       inference.exclude ? bind("exclude", *inference.exclude) : ColumnNumbers())
    is_out[column] = 1;
  if (inference.label) label_ = bind_one("label", *inference.label);
  if (inference.weight) weight_ = bind_one("weight", *inference.weight);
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
    kept.push_back(column);
  }
  columns_ = std::move(kept);
  require(!columns_.empty(),
          inference.columns || inference.exclude
              ? "columns= and exclude= leave no column"
              : "no key holds a value, so there is no column to infer; give a schema");
  NameIndex index(names_);
  for (const auto& [column, dtype] : inference.types) {
    const auto* name = std::get_if<std::string>(&column);
    const std::optional<uint32_t> one = name != nullptr ? index.find(*name) : std::nullopt;
    for (const uint32_t typed : one ? ColumnNumbers{*one} : bind("types", column))
      given_types_[typed] = dtype;
  }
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

ColumnNumbers ColumnChoice::columns_inside(std::string_view name) const {
  ColumnNumbers inside;
  for (uint32_t i = 0; traits_of(survey_.dialect.format).has_keys && i < names_.size(); ++i) {
    const std::string_view rest =
        std::string_view(names_[i]).substr(std::min(name.size(), names_[i].size()));
    if (names_[i].starts_with(name) && (rest.starts_with('.') || rest.starts_with("[]")))
      inside.push_back(i);
  }
  return inside;
}

ColumnNumbers ColumnChoice::bind(const char* option, const Columns& columns) const {
  const int64_t width = width_;
  if (const auto* slice = std::get_if<Slice>(&columns)) {
    if (slice->step == 0) throw std::invalid_argument("a slice's step cannot be 0");
    return bind_columns({.fields = {{.name = option, .columns = columns}}},
                        static_cast<uint32_t>(width), {})[0];
  }
  std::optional<NameIndex> index;
  ColumnNumbers bound;
  for (const Column& column : listed_columns(columns)) {
    const size_t known = bound.size();
    const auto* name = std::get_if<std::string>(&column);
    const int64_t at = name != nullptr ? 0 : std::get<int64_t>(column);
    if (name == nullptr) {
      if (at >= -width && at < width) bound.push_back(static_cast<uint32_t>((at + width) % width));
    } else if (const auto found = (index ? *index : index.emplace(names_)).find(*name)) {
      bound.push_back(*found);
    } else {
      std::ranges::copy(columns_inside(*name), std::back_inserter(bound));
    }
    if (bound.size() != known) continue;
    throw std::invalid_argument(concat(option, "= has ",
                                       name != nullptr ? shown(*name) : concat(at), ", but the ",
                                       counted(width, "column"), " are ", some_names(names_)));
  }
  return bound;
}

uint32_t ColumnChoice::bind_one(const char* option, const Column& column) const {
  const ColumnNumbers bound = bind(option, column);
  if (bound.size() == 1) return bound[0];
  throw std::invalid_argument(
      concat(option, "= names an object; name one of its keys, such as ", shown(names_[bound[0]])));
}

bool ColumnChoice::is_feature(uint32_t column) const {
  if (!label_ || column == label_ || column == weight_) return false;
  const SurveyedColumn& surveyed = survey_.columns[column];
  if (surveyed.lists != 0 || surveyed.is_json || surveyed.is_unused || !surveyed.may_be_feature)
    return false;
  if (given_types_[column]) return given_types_[column] == DType::float32;
  return surveyed.evidence.suits_features() && surveyed.notes.packed_digits() == 0;
}

DType ColumnChoice::type_of(uint32_t column) const {
  const SurveyedColumn& surveyed = survey_.columns[column];
  if (given_types_[column]) return *given_types_[column];
  if (surveyed.is_json) return DType::text;
  if (inference_.has_nulls && (surveyed.lists == 0 || surveyed.is_nested) && !surveyed.is_float)
    return surveyed.evidence.best_nullable_type();
  const DType dtype = surveyed.is_float ? DType::float32 : surveyed.evidence.best_type();
  return inference_.has_nulls && dtype == DType::float32 ? DType::float64 : dtype;
}

TimeForm ColumnChoice::time_form_of(uint32_t column) const {
  const SurveyedColumn& surveyed = survey_.columns[column];
  return inference_.parses_dates && !given_types_[column] && !surveyed.is_json
             ? surveyed.evidence.time_form()
             : TimeForm::none;
}

Field ColumnChoice::field_of(uint32_t column, DType dtype, bool expects_gaps) const {
  const SurveyedColumn& surveyed = survey_.columns[column];
  Field field{.name = names_[column].empty() ? default_name(column) : names_[column],
              .columns = Column(surveyed.name_in_schema()),
              .dtype = dtype};
  if (surveyed.has_pairs) {
    field.dtype = DType::int64;
    field.list = {.separator = ' ', .pairs = PairOptions{.dtype = dtype}};
    return field;
  }
  if (surveyed.lists != 0) {
    field.list = {.has_separator = false};
    field.outer_lists.assign(surveyed.lists - 1, *field.list);
  }
  if (const TimeForm form = time_form_of(column); form != TimeForm::none) {
    std::tie(field.kind, field.dtype) = std::pair(Field::Kind::time, DType::int64);
    field.unit = form == TimeForm::date ? Field::TimeUnit::days : Field::TimeUnit::microseconds;
    return field;
  }
  if (is_string(dtype) && surveyed.has_flags_with_gaps() && !surveyed.is_json &&
      !given_types_[column]) {
    std::tie(field.kind, field.dtype) = std::pair(Field::Kind::lookup, DType::float32);
    field.vocabulary = {"true", "false", ""};
    field.values = {1.0, 0.0, kGap};
    return field;
  }
  if (is_string(dtype)) {
    field.kind = surveyed.is_json ? Field::Kind::json : Field::Kind::text;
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
                  .inferred_width = width_};
  data.dialect.partitions = survey_.dialect.partitions;
  // What is not certain to hold for every file is left for each file's own detection.
  if (survey_.decimal_comma) data.dialect.decimal = ',';
  const bool is_keyed = traits_of(survey_.dialect.format).has_keys;
  if (data.dialect.names || is_keyed) data.dialect.names = survey_.dialect.names;
  data.dialect.format = survey_.dialect.format.value_or(Format::csv);
  const bool is_picked = inference_.columns || inference_.dialect.names;
  if (is_keyed && !survey_.is_whole)
    data.unsampled = !is_picked       ? Unsampled::columns
                     : picks_parents_ ? Unsampled::inner_columns
                                      : Unsampled::kinds;
  for (const uint32_t column : columns_) {
    const Evidence& evidence = survey_.columns[column].evidence;
    const bool is_fixed = given_types_[column] || survey_.columns[column].is_fixed;
    // Read features as float32, so that an integer too long for it is noticed as a misfit.
    const bool is_checked = !is_fixed && is_feature(column) && evidence.allows(DType::float32);
    data.fields.push_back(field_of(column, is_checked ? DType::float32 : type_of(column), true));
    // In a table, a blank column is float64, which would take later integers without a misfit.
    const bool has_no_value =
        evidence.has_only_missing_words() || (inference_.has_nulls && evidence.is_blank());
    data.treatments.push_back(
        {.is_fixed = is_fixed,
         .is_undecided = !is_fixed && has_no_value && !survey_.columns[column].is_json});
    if (!inference_.has_nulls) continue;
    data.treatments.back().has_null_lists = survey_.columns[column].is_nested;
    data.treatments.back().steps = survey_.columns[column].steps;
    data.treatments.back().time_form = time_form_of(column);
  }
  make_names_unique(data.fields, 0);
  if (inference_.has_nulls) {
    add_markers(data);
    adapt_to_table(data);
  }
  return data;
}

FileSetOptions ColumnChoice::by_columns(FileSetOptions options) const {
  const auto rename = [&](std::string& name) {
    if (const auto column = name == "label" ? label_ : name == "weight" ? weight_ : std::nullopt)
      name = names_[*column];
  };
  RowChoice& choice = options.rows.choice;
  for (std::vector<Condition>& all : choice.filters) {
    for (Condition& condition : all) rename(condition.name);
  }
  rename(choice.group);
  rename(choice.split_by);
  // A sample may draw any row, so the types must fit them all.
  if (label_) choice.sample.clear();
  return options;
}

// Adds a marker field for each struct of a table, to tell a null from an object with no keys.
void ColumnChoice::add_markers(SchemaData& data) const {
  std::unordered_set<std::string> marked;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Steps steps = data.treatments[i].steps;
    if (steps.empty()) continue;
    const SurveyedColumn& column = survey_.columns[columns_[i]];
    // The name and the path differ only in the first step, and in a `[]` at the end.
    std::string path =
        column.path.substr(0, steps[0].value().size() + column.path.size() - column.name.size() -
                                  (column.is_one_or_many ? 2 : 0));
    std::vector<ListOptions> lists;
    for (size_t at = 1; at < steps.size(); path += steps[at] ? '.' + *steps[at] : "[]", ++at) {
      if (!steps[at]) lists.push_back({.has_separator = false});
      if (!steps[at] || !marked.insert(path).second) continue;
      data.dialect.names.value().push_back(path);
      data.fields.push_back({.name = concat(path, "{}", i),
                             .columns = Column(path),
                             .dtype = DType::boolean,
                             .list = lists.back(),
                             .outer_lists = {lists.begin(), lists.end() - 1}});
      data.treatments.push_back(
          {.is_fixed = true,
           .has_null_lists = true,
           .marks_objects = true,
           .steps = {steps.begin(), steps.begin() + static_cast<ptrdiff_t>(at)}});
    }
  }
  data.inferred_width += static_cast<uint32_t>(marked.size());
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
  const bool by_position = survey_.dialect.header == false && !inference_.dialect.names &&
                           inference_.dialect.unites != true;
  const auto column_of = [&](uint32_t column) {
    return by_position && column < width_ ? Column(int64_t{column})
                                          : Column(survey_.columns[column].name_in_schema());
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
  if (by_position) std::tie(dialect.names, dialect.width) = std::pair(std::nullopt, width_);
  return Schema(std::move(fields), std::move(dialect));
}

}  // namespace rowcast
