// Schemas from files.
#pragma once

#include <vector>

#include "infer/column_notes.h"
#include "scan/file_set.h"

namespace rowcast {

/// What a column's cells are.
enum class Holds : uint8_t {
  values,
  lists,
  pairs,
  nothing,  ///< The format has the column, and no record uses it.
  mixture,  ///< No field could take them all.
};

/// What a sample of the files shows.
struct Survey {
  Dialect dialect;  ///< Settled, with the columns' names.
  MissingWords na;
  std::vector<Evidence> columns;
  std::vector<ColumnNotes> notes;
  std::vector<Holds> holds;
  bool is_whole = false;  ///< It saw every record.
  std::string path;       ///< Of the first file.

  bool decimal_comma = false;
};

enum class Effort : uint8_t {
  glance,  ///< For a read that widens its types anyway.
  sample,
  everything,
};

Survey survey(const Inputs& given_inputs, const Inference& inference, Effort effort,
              const FileSetOptions& options);

Schema infer_schema(const Inputs& inputs, const Inference& inference,
                    const FileSetOptions& options = {});

/// The set's schema with what its first `files` files agree on filled in.
Schema resolve_schema(FileSet& file_set, size_t files = SIZE_MAX);

}  // namespace rowcast
