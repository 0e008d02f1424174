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

/// Lists a field's values by descending count, with ties ordered by their bytes. It returns one
/// vocabulary, or with `by_column` one for each column.
std::vector<Vocabulary> count_vocabularies(const Inputs& inputs, const Schema& schema,
                                           const VocabularyRequest& request, FileSetOptions options,
                                           Remarks& remarks);

}  // namespace rowcast
