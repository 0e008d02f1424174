#include "format/csv/csv.h"

#include "detect/layout.h"
#include "format/csv/cells.h"

namespace rowcast {

constexpr FormatTraits kCsvFormat = {.name = "csv",
                                     .has_keys = false,
                                     .lay_out = lay_out_table,
                                     .shape_of_lines = shape_by_position,
                                     .prepare = [](Plan& plan) { require_flat_cells(plan); },
                                     .find_cells = CsvCells::find,
                                     .explain = explain_csv,
                                     .make_surveyor = make_csv_surveyor};

}  // namespace rowcast
