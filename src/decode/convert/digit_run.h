// A wide run of mostly one-digit cells, converted straight from the record with no index or copy.
#pragma once

#include <optional>
#include <string_view>

#include "decode/kernels.h"
#include "schema/plan.h"

namespace rowcast {

/// A record with the run cut down to its last cell.
struct RecordRemainder {
  std::string_view head;
  std::string_view tail;
  bool had_missing = false;  ///< Some cell of the run may have taken the default.
};

/// Writes the values of the plan's digit run to `out`. Declines a record that is faulty there, or
/// that has so many longer cells that the index would be quicker.
std::optional<RecordRemainder> convert_digit_run(std::string_view record, const Group& group,
                                                 const Plan& plan, const Kernels& kernels,
                                                 char* out, MemoryHints hints);

}  // namespace rowcast
