// Columns as short text, for people. All of it is printable UTF-8.
#pragma once

#include <string>

#include "column/column.h"

namespace rowcast {

std::string describe_type(const ColumnData& column);
std::string describe_value(const ColumnData& column, size_t row);

}  // namespace rowcast
