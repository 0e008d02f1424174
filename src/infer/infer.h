// Infers schemas from files, and fills in a schema's unset options.
#pragma once

#include "infer/survey.h"
#include "scan/file_set.h"

namespace rowcast {

enum class Effort : uint8_t {
  glance,  ///< A small sample, for a read that widens its types anyway.
  sample,
  everything,
};

Survey survey(const Inputs& given_inputs, const Inference& inference, Effort effort,
              const FileSetOptions& options);

Schema infer_schema(const Inputs& inputs, const Inference& inference,
                    const FileSetOptions& options = {});

/// The set's schema, with each unset option filled in if its first `files` files agree on it.
Schema resolve_schema(FileSet& file_set, size_t files = SIZE_MAX);

}  // namespace rowcast
