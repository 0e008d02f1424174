// Transposes the row-major values of a merged group into an array for each of its fields.
#pragma once

#include <span>

#include "schema/plan.h"

namespace rowcast {

/// `arrays` has the start of each of the plan's fields. Rows are written from `first_row` on.
void scatter(const void* values, size_t rows, const Group& group, std::span<char* const> arrays,
             size_t first_row);

}  // namespace rowcast
