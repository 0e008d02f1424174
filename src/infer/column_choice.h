// Turns the columns that a survey found, and the user's selection of them, into fields.
#pragma once

#include <optional>
#include <vector>

#include "infer/infer.h"

namespace rowcast {

class ColumnChoice {
 public:
  /// Both arguments must outlive it. Throws if the user named a column that does not exist.
  ColumnChoice(const Survey& survey, const Inference& inference);

  /// Whether the survey found any columns, including all that the user named.
  static bool fits(const Survey& survey, const Inference& inference);

  /// The picked columns, in order.
  [[nodiscard]] const ColumnNumbers& columns() const { return columns_; }
  /// A schema with a field for each picked column, under Grammar::lossless.
  [[nodiscard]] SchemaData for_widening() const;
  /// Adapts options to that schema, by replacing "label" and "weight" with their columns' names.
  [[nodiscard]] FileSetOptions by_columns(FileSetOptions options) const;
  /// The final schema. With `expects_gaps`, every float field reads a missing value as NaN.
  [[nodiscard]] Schema schema(bool expects_gaps) const;
  /// Warns of columns whose type is likely not the one meant.
  void doubt_types(Notices& notices) const;

 private:
  /// The name of an object or an array stands for all of the columns inside it.
  [[nodiscard]] ColumnNumbers bind(const char* option, const Columns& columns) const;
  [[nodiscard]] ColumnNumbers columns_inside(std::string_view name) const;
  [[nodiscard]] uint32_t bind_one(const char* option, const Column& column) const;
  void doubt_late_comma(Notices& notices) const;
  void add_markers(SchemaData& data) const;
  [[nodiscard]] Field field_of(uint32_t column, DType dtype, bool expects_gaps) const;
  [[nodiscard]] DType type_of(uint32_t column) const;
  [[nodiscard]] TimeForm time_form_of(uint32_t column) const;
  [[nodiscard]] bool is_feature(uint32_t column) const;

  [[nodiscard]] Dialect dialect() const;
  [[nodiscard]] Schema labelled_schema() const;

  const Survey& survey_;
  const Inference& inference_;
  std::vector<std::string> names_;
  uint32_t width_ = 0;  ///< Counts only the file's own columns. Path columns have no position.
  ColumnNumbers columns_;
  bool picks_parents_ = false;
  std::vector<std::optional<DType>> given_types_;
  std::optional<uint32_t> label_;
  std::optional<uint32_t> weight_;
};

}  // namespace rowcast
