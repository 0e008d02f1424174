// Counting a field's values over files.
#pragma once

#include "analyze/value_counts.h"
#include "analyze/whole.h"

namespace rowcast {

/// A field's values by falling count, and equal counts by their bytes.
std::vector<std::string> count_vocabulary(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, VocabularyLimits limits,
                                          FileSetOptions options, Remarks& remarks);

}  // namespace rowcast
