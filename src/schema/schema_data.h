// The contents of a Schema, including the settings that only rowcast itself can set.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/word_table.h"
#include "format/format.h"
#include "rowcast/read.h"
#include "schema/kinds.h"

namespace rowcast {

inline constexpr size_t kMostColumns = 1'000'000;
inline constexpr size_t kLongestRecord = size_t{64} << 20;
inline constexpr size_t kLongestDelimiter = 16;
inline constexpr size_t kDeepestNesting = 256;
inline constexpr std::string_view kValidName = "valid";
/// In the order of Condition::Test.
inline constexpr std::array<std::string_view, 8> kTests = {
    "==", "!=", "<", "<=", ">", ">=", "in", "not in"};

inline const PairOptions* pairs_of(const Field& field) {
  return field.list && field.list->pairs ? &*field.list->pairs : nullptr;
}

/// The field's lists, outermost first.
std::vector<const ListOptions*> lists_of(const Field& field);
inline bool is_ragged(const Field& field) {
  return std::ranges::any_of(lists_of(field),
                             [](const ListOptions* list) { return !list->length; });
}

/// What the sample behind an inferred schema may have missed, in a format whose records name their
/// own columns. Each level includes the ones before it.
enum class Unsampled : uint8_t {
  nothing,
  kinds,
  inner_columns,  ///< Keys inside nested values.
  columns,        ///< A record's top-level keys.
};

/// The path to a value inside one column of a table: the column's name, then a key for each object
/// and nullopt for each array.
using Steps = std::vector<std::optional<std::string>>;

enum class Grammar : uint8_t {
  standard,
  lossless,     ///< A number that its type would not round-trip is noted, for widening.
  decode_csv,   ///< The quoting and numbers of tf.io.decode_csv.
  csv_dataset,  ///< The quoting and numbers of TensorFlow's CsvDataset.
};

inline bool is_tensorflow(Grammar grammar) { return grammar >= Grammar::decode_csv; }

/// Words for a missing value, in place of the usual ones.
using MissingWords = std::optional<std::vector<std::string>>;

/// The user's options for files that have no schema.
struct Inference {
  Dialect dialect;
  MissingWords na;
  std::optional<Columns> columns;
  std::optional<Columns> exclude;
  std::vector<std::pair<Column, DType>> types;
  std::optional<Column> label;
  std::optional<Column> weight;
  bool has_nulls = false;  ///< The result is a table, so integers may have gaps.
  bool parses_dates = false;
};

/// How ISO 8601 times are written, and so which Arrow type holds them.
enum class TimeForm : uint8_t { none, date, local, zoned };

/// The form that holds times of both forms, or `none`. A time with no zone is never given one.
inline TimeForm common_form(TimeForm a, TimeForm b) {
  if (a == b) return a;
  return std::minmax(a, b) == std::minmax(TimeForm::date, TimeForm::local) ? TimeForm::local
                                                                           : TimeForm::none;
}

/// A vocabulary for all of a field's columns, or one for each.
using Tables = std::vector<std::shared_ptr<const WordTable>>;

/// Special handling for one field of a schema that rowcast built for itself.
struct Treatment {
  /// Under Grammar::lossless: the user chose its type, so a cell that does not fit is an error.
  bool is_fixed = false;
  /// The field's type is a placeholder, since the sample had only missing cells. Any other cell is
  /// a misfit.
  bool is_undecided = false;
  bool has_nulls = false;       ///< A missing value is null, as in a table.
  bool has_null_lists = false;  ///< A missing list is null.
  /// The field is true wherever its path has an object. Its nulls become those of a table's struct.
  bool marks_objects = false;
  Steps steps;                          ///< Empty unless the field is inside a table's struct.
  TimeForm time_form = TimeForm::none;  ///< Set if a table gives it as dates or timestamps.
  /// A list's padding is null. Only statistics set it, so a settled schema does not hold it.
  bool pads_with_nulls = false;

  auto operator<=>(const Treatment&) const = default;
};

/// Values that are computed on first use, since a large vocabulary makes them costly.
struct Derived {
  std::once_flag has_fields;
  std::vector<Field> fields;  ///< The fields, with their vocabularies filled in.
  std::once_flag has_fingerprint;
  uint64_t fingerprint = 0;
};

struct SchemaData {
  std::vector<Field> fields;
  Dialect dialect;
  Grammar grammar = Grammar::standard;
  /// TensorFlow's select_cols: a record may go on after the last column that a field takes.
  bool open_ended = false;
  /// For each field, its vocabularies or its tokenizer. `make` moves them here.
  std::vector<Tables> tables;
  std::vector<Treatment> treatments;  ///< For each field, or empty.
  // These only guide detection, and are not stored.
  MissingWords na;              ///< Copied from Inference::na.
  std::vector<size_t> untyped;  ///< Sorted indices of the fields whose JSON names no dtype.
  uint32_t inferred_width = 0;  ///< Under Grammar::lossless: the first file's width.
  /// The columns in use whose values come from the files' paths.
  std::vector<std::string> path_columns;
  Unsampled unsampled = Unsampled::nothing;
  /// Under Grammar::lossless: rows are delivered as they are read, so types cannot widen, and
  /// anything that the sample missed is an error.
  bool is_final = false;
  bool chooses_rows = false;  ///< It is a RowJudge's schema, whose fields choose rows.
  /// Set if `without` renumbered columns: the dropped field's name, and the original width.
  std::optional<std::pair<std::string, uint32_t>> dropped;

  std::shared_ptr<Derived> derived = std::make_shared<Derived>();

  [[nodiscard]] const Treatment& treatment(size_t field) const {
    static const Treatment kUsual;
    return treatments.empty() ? kUsual : treatments[field];
  }

  /// Checks the data and puts it in its canonical form.
  static Schema make(SchemaData data);
  static const std::shared_ptr<const SchemaData>& of(const Schema& schema) { return schema.data_; }
};

/// The schema's JSON, in which a large vocabulary or a tokenizer is only the key of a held table.
std::string outline_of(const SchemaData& schema);
/// The tables that the outline leaves out.
Tables large_tables(const SchemaData& schema);
/// A hash of the schema's whole JSON. States store it.
uint64_t fingerprint_of(const SchemaData& schema);

/// Makes a missing Number, Time or Text null, unless its field has a default other than NaN.
void adapt_to_table(SchemaData& schema);
Schema for_table(const Schema& schema, bool parses_dates = false);

/// The position of a field in its schema. Throws if there is none of that name.
size_t find_field(const SchemaData& schema, std::string_view name);

void validate(const Dialect& dialect, Grammar grammar);

/// The name of the first CSV-only option that is set. Empty if none is.
std::string_view option_of_csv(const Dialect& dialect);

inline constexpr std::string_view kSpaces = "\\s+";
/// The dialect's delimiter, whether it has one byte or several.
std::optional<std::string> delimiter_of(const Dialect& dialect);
void set_delimiter(Dialect& dialect, std::string_view delimiter);

/// Parses the options of inference. The dialect has the same keys as in a schema's JSON.
Inference inference_from_json(std::string_view json);
/// Parses the JSON that Python and the TensorFlow op pass. Empty text keeps every row.
RowChoice choice_from_json(std::string_view json);

}  // namespace rowcast
