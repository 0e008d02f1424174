#pragma once

#include <vector>

#include "base/moments.h"
#include "column/column.h"

namespace rowcast {

/// The moments of a column's innermost values, taken as rows of `width`, with one result for each
/// position in a row. Nulls are left out, and text is measured by its length.
std::vector<Moments> moments_of(const ColumnData& column, size_t width = 1);

}  // namespace rowcast
