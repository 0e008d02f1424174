// From batches and reports to Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include "rowcast/batch.h"
#include "rowcast/error.h"

namespace rowcast::python {

namespace nb = nanobind;

/// A list with an array for each output, or a (values, row_splits) pair for a ragged one.
/// Numbers are not copied.
nb::list to_arrays(const Batch& batch);

/// (name, dtype, dims, ragged) for each output.
nb::list describe(const std::vector<Output>& outputs);

/// A rowcast.DecodeError, not yet raised.
nb::object to_exception(const BadRecord& record);

/// A rowcast._errors.Errors.
nb::object to_errors(const ErrorReport& report, OnError on_error);

}  // namespace rowcast::python
