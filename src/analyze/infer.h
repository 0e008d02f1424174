// Schemas from files.
#pragma once

#include <vector>

#include "analyze/column_notes.h"
#include "scan/file_set.h"

namespace rowcast {

/// What a sample of the files shows.
struct Survey {
  Dialect dialect;  ///< Settled, with the columns' names.
  MissingWords na;
  std::vector<Evidence> columns;
  std::vector<ColumnNotes> notes;
  size_t named = SIZE_MAX;  ///< How many columns the user named. Any other is a last, empty one.
  bool decimal_comma = false;
};

enum class Effort : uint8_t {
  glance,  ///< For a read that widens its types anyway.
  sample,
  everything,
};

Survey survey(const Inputs& given_inputs, const Inference& inference, Effort effort,
              const FileSetOptions& options);

/// A field for each column. Under Grammar::lossless every float field takes gaps.
std::vector<Field> fields_of(const Survey& survey, Grammar grammar);

/// Warns of columns whose type is likely not the one meant.
void doubt_types(const Survey& survey, const Inference& inference, Notices& notices);

Schema infer_schema(const Inputs& inputs, const Inference& inference,
                    const FileSetOptions& options = {});

/// The set's schema with what its first `files` files agree on filled in.
Schema resolve_schema(FileSet& file_set, size_t files = SIZE_MAX);

}  // namespace rowcast
