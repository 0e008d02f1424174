// The messages for bad records: where the error is, what was expected, and how to fix it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "decode/found_cells.h"
#include "decode/scalar/split.h"
#include "rowcast/error.h"
#include "schema/plan.h"

namespace rowcast {

/// Where a record came from.
struct RecordPosition {
  std::string_view path;                     ///< Empty for a record in memory.
  uint64_t line = 0;                         ///< From 1.
  std::span<const std::string> path_values;  ///< For each of SchemaData::path_columns.
};

using PositionOf = std::function<RecordPosition(size_t row)>;

/// Says why the engine found a record bad, by decoding it again on the plain path.
BadRecord explain(const Plan& plan, std::string_view record, RecordPosition place);

/// FormatTraits::explain for the formats with keys: JSON and libsvm.
BadRecord explain_with_keys(const Plan& plan, std::string_view record, RecordPosition place);

/// `start` is the record's offset in the text that `fault.at` refers to.
BadRecord fault_error(const FormatFault& fault, std::string_view record, size_t start,
                      RecordPosition place);
BadRecord cell_error(const Plan& plan, RecordPosition place, std::string_view record,
                     const RawCell& cell, uint32_t column, const Problem& problem);

/// For a column that the record lacks.
BadRecord outside_error(RecordPosition place, const Problem& problem);

/// An error about a record as a whole.
BadRecord record_error(RecordPosition place, std::string_view cause, std::string_view problem,
                       std::string_view record);

BadRecord too_long_error(RecordPosition place, std::string_view record);

}  // namespace rowcast
