// Whole files at once.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scan/file_set.h"

namespace rowcast {

/// What a call that reads everything has to tell besides its result.
struct Remarks {
  ErrorReport errors;
  std::vector<std::string> notices;
  /// For a table: the places of each field's missing cells, and the bad rows, as they were before
  /// any was dropped.
  std::vector<std::vector<uint64_t>> nulls;
  std::vector<size_t> bad_rows;
};

/// Takes the text outputs of a whole read a stretch of rows at a time, so that it need not keep
/// them. `first` marks the first stretch, which comes again if the files are read again.
using TextSink = std::function<void(const Batch& text, bool first)>;

/// The arrays that went to `sink` are null. A schema with a ragged list of text gives it none.
Batch read_whole(const Inputs& inputs, const Schema& schema, const FileSetOptions& options,
                 Remarks& remarks, const TextSink& sink = nullptr);

/// Infers the types from a glance, and reads again with wider ones if any cell does not fit.
Batch read_inferring(const Inputs& inputs, const Inference& inference, FileSetOptions options,
                     Remarks& remarks, const TextSink& sink = nullptr);

}  // namespace rowcast
