// Counting a field's values over files.
#pragma once

#include "infer/value_counts.h"
#include "reader/whole.h"

namespace rowcast {

using Vocabulary = std::vector<std::string>;

struct VocabularyRequest {
  std::string_view name;
  VocabularyLimits limits;
  bool by_column = false;
};

/// A field's values by falling count, and equal counts by their bytes: of all of its columns, or of
/// each.
std::vector<Vocabulary> count_vocabularies(const Inputs& inputs, const Schema& schema,
                                           const VocabularyRequest& request, FileSetOptions options,
                                           Remarks& remarks);

}  // namespace rowcast
