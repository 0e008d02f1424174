#pragma once

#include "order/selection.h"
#include "scan/file_set.h"

namespace rowcast::python {

/// The inputs of one call or reader, and how far reading them has come.
struct Files {
  Inputs inputs;
  Mixture mixture;
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();

  [[nodiscard]] FileSetOptions options(OnError on_error = OnError::raise,
                                       size_t threads = 0) const {
    return {.on_error = on_error, .threads = threads, .progress = progress};
  }
};

}  // namespace rowcast::python
