// Schemas from files.
#pragma once

#include <vector>

#include "decode/evidence.h"
#include "scan/file_set.h"

namespace rowcast {

/// What a sample of the files shows.
struct Survey {
  Dialect dialect;  ///< Settled, with the columns' names.
  std::vector<Evidence> columns;
  bool decimal_comma = false;
};

enum class Effort : uint8_t {
  glance,  ///< For a read that widens its types anyway.
  sample,
  everything,
};

Survey survey(const Inputs& given_inputs, const Dialect& dialect, Effort effort,
              const FileSetOptions& options);

/// A field for each column. Under Grammar::lossless every float field takes gaps.
std::vector<Field> fields_of(const Survey& survey, Grammar grammar);

Schema infer_schema(const Inputs& inputs, const Dialect& dialect,
                    const FileSetOptions& options = {});

/// The set's schema with what its first `files` files agree on filled in.
Schema resolve_schema(FileSet& file_set, size_t files = SIZE_MAX);

}  // namespace rowcast
