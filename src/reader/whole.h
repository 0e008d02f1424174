// Passes over all the rows that a FileSet's options choose, in their order.
#pragma once

#include <string>
#include <vector>

#include "reader/batch_job.h"

namespace rowcast {

/// What a call that reads everything has to tell besides its result.
struct Remarks {
  ErrorReport errors;
  std::vector<std::string> notices;
  std::shared_ptr<const SchemaData> schema;  ///< By which the rows were decoded.
};

/// A pass with one batch. The text columns that went to `sink` are empty; a schema with a ragged
/// list of text gives it none.
ColumnBatch read_whole(FileSet& files, ErrorReport& errors, const TextSink& sink = nullptr,
                       const MakeInspector& inspect = nullptr);
ColumnBatch read_whole(const Inputs& inputs, const Schema& schema, const FileSetOptions& options,
                       Remarks& remarks, const TextSink& sink = nullptr);

/// A pass whose batches only their inspectors see.
ErrorReport inspect_all(FileSet& files, const MakeInspector& inspect);

}  // namespace rowcast
