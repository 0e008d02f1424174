// Detects the number and the names of a file's columns. Ambiguity throws std::invalid_argument.
#pragma once

#include "detect/header.h"
#include "detect/layout.h"

namespace rowcast {

/// Sets `found.shape`'s width and names.
void find_columns(Detected& found, const Sample& sample, const TableStart& start,
                  const SchemaData& schema);

}  // namespace rowcast
