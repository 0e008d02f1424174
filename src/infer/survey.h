// What a sample of files shows of their columns, and how a format finds that out.
#pragma once

#include <vector>

#include "base/text.h"
#include "decode/errors/explain.h"
#include "detect/layout.h"
#include "detect/sample.h"
#include "infer/column_notes.h"

namespace rowcast {

struct SurveyedColumn {
  void add_cell(std::string_view cell, char decimal, const MissingWords& na, RecordPosition place) {
    const Evidence own = Evidence::of(cell, decimal, na);
    evidence.merge(own);
    notes.add(strip_spaces(cell), own, decimal, place.path, place.line);
  }

  /// Whether more cells could change nothing.
  [[nodiscard]] bool is_settled(const Inference& inference) const {
    return notes.is_plainly_text() &&
           !(inference.parses_dates && evidence.time_form() != TimeForm::none);
  }
  [[nodiscard]] const std::string& name_in_schema() const { return path.empty() ? name : path; }
  /// Whether it has JSON booleans and gaps. No bool holds a gap, so they are read as 1, 0 and NaN.
  [[nodiscard]] bool has_flags_with_gaps() const {
    return are_flags && evidence.has_gaps() && evidence.allows(DType::boolean);
  }

  std::string name;
  Evidence evidence;
  ColumnNotes notes;
  std::string path;  ///< Its column name in a schema, if that differs from `name`.
  Steps steps;
  size_t lists = 0;  ///< How many lists its values are nested in.
  bool has_pairs = false;
  std::optional<Value> default_value;
  bool is_float = false;   ///< The format says so, whatever the cells are.
  bool is_fixed = false;   ///< A cell that does not fit its type is an error.
  bool is_unused = false;  ///< The format has the column, and no record uses it.
  bool is_json = false;    ///< Only a Json field can take all of its values.
  bool is_nested = false;  ///< In a table, its lists and their items may be null.
  bool is_one_or_many = false;
  bool are_flags = false;  ///< Its values are JSON's true and false.
  bool may_be_feature = true;
  bool needs_names = true;  ///< A schema that reads it must list all the columns.
  bool is_of_path = false;  ///< It comes from the path. Such columns follow the file's own.
};

struct Survey {
  Dialect dialect;  ///< As detected, with the columns' names.
  MissingWords na;
  std::vector<SurveyedColumn> columns;
  bool is_whole = false;  ///< It saw every record.
  std::string path;       ///< The first file's name.
  bool decimal_comma = false;
  /// A JSON document's first fault, reported if no column is found.
  std::optional<BadRecord> first_fault;
};

/// Collects the columns of one format's files from sampled records. One thread calls it.
class Surveyor {
 public:
  virtual ~Surveyor() = default;

  /// The layouts outlive the surveyor.
  virtual void begin_file(const FileLayout& /*layout*/, const FileLayout& /*first*/) {}
  /// Whether to believe records that were framed from a guessed start.
  [[nodiscard]] virtual bool trusts(const Sample& /*guessed*/) const { return true; }
  /// Invalid records are ignored. The line number is 0 if it is unknown.
  virtual void add(std::string_view record, RecordPosition place) = 0;
  /// Lists the columns.
  virtual void finish(Survey& survey) = 0;
};

}  // namespace rowcast
