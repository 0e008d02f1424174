#include "format/csv/csv.h"

#include "detect/layout.h"
#include "format/csv/cells.h"

namespace rowcast {
namespace {

void prepare_csv(Plan& plan) {
  require_flat_cells(plan);
  const Syntax& syntax = plan.shape.syntax;
  // Counting delimiters is several times quicker than listing them, but each wanted one costs
  // extra, so it pays only if few columns are read.
  constexpr size_t kFewestColumnsPerCell = 12;
  if (plan.cells_taken * kFewestColumnsPerCell > plan.shape.width || syntax.trim ||
      is_tensorflow(plan.grammar()))
    return;
  for (uint32_t column = 0; column + 1 < plan.shape.width; ++column) {
    if (plan.is_read[column] != 0 || plan.is_read[column + 1] != 0)
      plan.few_delimiters.push_back(column);
  }
}

}  // namespace

constexpr FormatTraits kCsvFormat = {.name = "csv",
                                     .has_keys = false,
                                     .lay_out = lay_out_table,
                                     .shape_of_lines = shape_by_position,
                                     .prepare = prepare_csv,
                                     .find_cells = CsvCells::find,
                                     .explain = explain_csv,
                                     .make_surveyor = make_csv_surveyor};

}  // namespace rowcast
