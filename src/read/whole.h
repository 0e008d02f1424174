// Whole files at once.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/corpus.h"

namespace rowcast {

/// What a call that reads everything has to tell besides its result.
struct Remarks {
  ErrorReport errors;
  std::vector<std::string> notices;
};

Batch read_whole(const Inputs& inputs, const Schema& schema, const CorpusOptions& options,
                 Remarks& remarks);

/// Infers the types from a glance, and reads again with wider ones if any cell does not fit.
Batch read_inferring(const Inputs& inputs, const Dialect& dialect, CorpusOptions options,
                     Remarks& remarks);

struct VocabularyLimits {
  std::optional<size_t> max_size;
  uint64_t min_count = 1;
};

/// A field's values by falling count, and equal counts by their bytes.
std::vector<std::string> count_vocabulary(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, VocabularyLimits limits,
                                          CorpusOptions options, Remarks& remarks);

}  // namespace rowcast
