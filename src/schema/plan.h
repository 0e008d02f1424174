// A schema compiled for one shape of record: which cells go through which conversion, and where to.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "column/column.h"
#include "rowcast/error.h"
#include "schema/binding.h"

namespace rowcast {

class JsonPaths;
class Tokenizer;

/// Adjacent columns.
struct Run {
  uint32_t first;
  uint32_t count;
};

/// Cells that one kernel call converts. Usually one field; many one-column fields that convert
/// alike are merged, so that a table with a field for each column still has long runs.
struct Group {
  const Field* field;            ///< Says how to convert.
  std::vector<uint32_t> fields;  ///< One field for all columns, or one for each column.
  uint32_t width = 0;            ///< Cells in a row.
  std::vector<Run> runs;
  /// `runs` in a tile where Plan::digit_run is collapsed to one cell.
  std::vector<Run> runs_beside_digits;
  std::optional<uint64_t> fill;  ///< A number's default, as an element's bits.

  /// For each cell in a row: the path column that stands in where the record lacks it, if any.
  /// Empty if none has one.
  std::vector<std::optional<uint32_t>> path_columns;

  bool numeric_na = false;  ///< Some `na` word has a digit, so a kernel could parse it.
  std::span<const std::shared_ptr<const WordTable>> vocabularies;  ///< One, or one for each column.
  /// The default of each column, if they differ. `fill` is the first of them.
  std::vector<uint64_t> fills;
  std::vector<uint64_t> values;           ///< A Lookup's values, as elements' bits.
  std::vector<const ListOptions*> lists;  ///< Outermost first.
  const Tokenizer* tokenizer = nullptr;
  Treatment treatment;
  /// A cell that does not fit the type is reported as a misfit, not as an error.
  bool widens = false;

  /// For Pairs: how to convert the values. `field` converts the keys.
  struct Values;
  std::shared_ptr<const Values> pair_values;
};

struct Group::Values {
  Field field;
  Group group;
};

struct Plan {
  /// Throws std::invalid_argument if the schema does not fit the shape.
  Plan(std::shared_ptr<const SchemaData> source, RecordShape record_shape);
  // `paths` points into `shape`.
  Plan(const Plan&) = delete;
  Plan(Plan&&) = default;

  std::shared_ptr<const SchemaData> schema;
  RecordShape shape;
  uint64_t serial;  ///< Identifies the plan. Its address would not, since addresses are reused.
  /// For each field, the positions of its cells in a tile's row. A position past the shape's width
  /// is a copy of a column, which the format adds when fields cannot share a cell.
  std::vector<ColumnNumbers> positions;
  ColumnNumbers copies;  ///< The column that each copy repeats.
  Outputs outputs;       ///< One for each field, and then a Chat's labels.
  std::vector<Group> groups;
  /// The group to try as a run of one-digit cells, which needs no index.
  std::optional<size_t> digit_run;
  size_t cells_taken = 0;  ///< The cells that all groups take from one record.
  bool has_merged_groups = false;
  bool has_utf8_text = false;
  bool calls_python = false;  ///< Every record goes to a Python tokenizer.
  bool has_outside_columns = false;
  ColumnNumbers numbers;  ///< The columns that hold one number each.

  std::vector<uint8_t> is_read;  ///< For each column.
  /// For a wide CSV of which few columns are read: the indices of the delimiters around those
  /// columns, in ascending order.
  ColumnNumbers few_delimiters;
  std::shared_ptr<const JsonPaths> paths;

  [[nodiscard]] uint32_t tile_width() const {
    return shape.width + static_cast<uint32_t>(copies.size());
  }
  [[nodiscard]] uint32_t column_of(uint32_t cell) const {
    return cell < shape.width || cell == kOutside ? cell : copies[cell - shape.width];
  }
  [[nodiscard]] const FormatTraits& format() const { return traits_of(shape.syntax.format); }
  [[nodiscard]] Grammar grammar() const { return schema->grammar; }
  /// tf.io.decode_csv leaves what follows its last selected column unread.
  [[nodiscard]] bool reads_whole_record() const {
    return !schema->open_ended || grammar() != Grammar::decode_csv;
  }
  [[nodiscard]] bool allows_width(size_t found, size_t expected) const {
    if (shape.syntax.uneven) return true;
    return schema->open_ended ? found >= expected : found == expected;
  }
};

/// Checks a plan for a format whose cells are plain text. Throws for a Json field, and for a List
/// with no separator unless `is_list` accepts its columns.
void require_flat_cells(const Plan& plan, const std::function<bool(uint32_t)>& is_list = nullptr);

/// The plan's outputs, then "valid" under OnError::mask.
Outputs outputs_of(const Plan& plan, OnError on_error);

}  // namespace rowcast
