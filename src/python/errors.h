// From bad records to Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include "rowcast/error.h"

namespace rowcast::python {

namespace nb = nanobind;

/// A rowcast.DecodeError, not yet raised.
nb::object to_exception(const BadRecord& record);

/// A rowcast._errors.Errors.
nb::object to_errors(const ErrorReport& report, OnError on_error);

}  // namespace rowcast::python
