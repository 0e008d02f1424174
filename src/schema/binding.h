// Resolves a schema's columns (names, slices or negative positions) to positions in a record.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "schema/schema_data.h"

namespace rowcast {

/// How a record is written, with nothing left to detect.
struct Syntax {
  char delimiter = ',';
  char quote = '"';
  bool quoting = true;
  bool trim = false;
  char decimal = '.';
  std::string encoding;  ///< The source encoding of each record. Empty for UTF-8.

  /// The whole delimiter if it has several bytes, and otherwise empty. `delimiter` is its first
  /// byte.
  std::string separator;
  bool spaced = false;  ///< Runs of spaces and tabs separate the cells.
  std::optional<char> escape;
  bool uneven = false;
  Format format = Format::csv;
  bool by_position = false;  ///< JSON: a record may be an array, with an item for each column.
  // For libsvm.
  bool lacks_weights = false;  ///< What looks like `label:weight` may be a line's first pair.
  bool has_triples = false;    ///< Most of the first lines have libffm's triples.

  bool operator==(const Syntax&) const = default;
  /// Whether a one-byte delimiter and quotes are enough to find the cells.
  [[nodiscard]] bool is_usual() const { return separator.empty() && !spaced && !escape; }
  /// Whether `trim` removes this byte from around a cell. It never removes the delimiter.
  [[nodiscard]] bool is_padding(char c) const {
    return trim && (c == ' ' || c == '\t') && c != delimiter && !spaced;
  }
  [[nodiscard]] size_t delimiter_size() const { return std::max<size_t>(separator.size(), 1); }
  /// Whether a delimiter starts at `at`, which is inside `text`.
  [[nodiscard]] bool delimits(std::string_view text, size_t at) const {
    if (text[at] != delimiter) return spaced && text[at] == '\t';
    return separator.empty() || text.substr(at).starts_with(separator);
  }
  /// The delimiter as the user would write it in `delimiter=`.
  [[nodiscard]] std::string written_delimiter() const;
  void set_delimiter(std::string_view written);
};

/// The options that a dialect sets, and the defaults for the rest.
Syntax syntax_of(const Dialect& dialect);

/// What all records of one file, or all lines in memory, have in common.
struct RecordShape {
  Syntax syntax;
  uint32_t width = 0;
  std::vector<std::string> names;  ///< Empty if the columns have none.

  bool operator==(const RecordShape&) const = default;
};

/// The shape for a format with keys, whose columns are known without reading the text. The
/// dialect's names override `names`.
RecordShape shape_with_names(const SchemaData& schema, Format format,
                             std::vector<std::string> names);

/// The shape of lines in memory. Throws if the schema does not determine their width or names.
inline RecordShape shape_of_lines(const SchemaData& schema) {
  return traits_of(schema.dialect.records ? Format::json : schema.dialect.format)
      .shape_of_lines(schema);
}
/// The shape of lines in memory, for a format whose columns are found by position.
RecordShape shape_by_position(const SchemaData& schema);

/// Throws std::invalid_argument with the field's name in front of the problem.
[[noreturn]] void refuse(const Field& field, const std::string& problem);

/// Finds columns by name. If none matches exactly, it takes the only one that matches when case and
/// padding are ignored. The names must outlive it.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names);
  std::optional<uint32_t> find(std::string_view name);

 private:
  std::span<const std::string> names_;
  std::unordered_map<std::string_view, uint32_t> exact_;
  std::unordered_map<std::string, std::optional<uint32_t>> loose_;
};

/// Lists the first few names, for a message.
std::string some_names(std::span<const std::string> names);

/// The name of a column that has none.
std::string default_name(size_t position);

/// Turns header cells into names that are stripped, unique and never blank.
std::vector<std::string> names_from_header(std::span<const std::string> cells);

/// The columns that are listed one by one. Empty for a slice.
std::span<const Column> listed_columns(const Columns& columns);

bool is_all_named(const Field& field);

/// Every name that the schema's fields look for in the text.
std::vector<std::string_view> column_names_used(const SchemaData& schema,
                                                bool with_path_columns = false);

/// The column's index in SchemaData::path_columns, if it is there.
std::optional<uint32_t> find_path_column(const SchemaData& schema, const Column& column);

/// The smallest width at which every position in the schema exists.
uint32_t least_width(const SchemaData& schema);

using ColumnNumbers = std::vector<uint32_t>;

/// The position of a column that a file's records lack: it comes from the path, or is missing.
inline constexpr uint32_t kOutside = UINT32_MAX - 1;

/// The positions of each field's columns. Throws std::invalid_argument if one does not exist. With
/// `before_files`, an unknown name is accepted if the dialect lets it come from a file's path.
std::vector<ColumnNumbers> bind_columns(const SchemaData& schema, uint32_t width,
                                        std::span<const std::string> names,
                                        bool before_files = false);

/// Checks the columns against the schema's own width and names.
void check_columns_exist(const SchemaData& schema);

}  // namespace rowcast
