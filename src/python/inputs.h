#pragma once

#include "order/selection.h"
#include "scan/file_set.h"

namespace rowcast::python {

/// The inputs of one call or reader, and how far reading them has come.
struct Files {
  Inputs inputs;
  Mixture mixture;
  std::shared_ptr<const Settled> settled;  ///< Set only for a shard's inputs.
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();

  [[nodiscard]] FileSetOptions options(const ReadOptions& given = {}) const {
    return {
        .on_error = given.on_error, .threads = given.threads, .rows = given, .progress = progress};
  }
};

}  // namespace rowcast::python
