// Passes over all the rows that a FileSet's options choose, in their order.
#pragma once

#include <string>
#include <vector>

#include "reader/batch_job.h"

namespace rowcast {

/// What a whole read reports besides its result.
struct Remarks {
  ErrorReport errors;
  std::vector<std::string> notices;
  std::shared_ptr<const SchemaData> schema;  ///< The schema that decoded the rows.
};

/// Reads all of the rows as one batch. Text columns that went to `sink` are left empty. The sink is
/// not used with a ragged list of text, or with `group_length`.
ColumnBatch read_whole(FileSet& files, ErrorReport& errors, const TextSink& sink = nullptr,
                       const MakeInspector& inspect = nullptr);
ColumnBatch read_whole(const Inputs& inputs, const Schema& schema, const FileSetOptions& options,
                       Remarks& remarks, const TextSink& sink = nullptr);

/// Shows every batch to an inspector, and keeps none.
ErrorReport inspect_all(FileSet& files, const MakeInspector& inspect);

}  // namespace rowcast
