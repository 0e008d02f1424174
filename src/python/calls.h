// Calling the core from Python, and Python from the core.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>

#include "base/interrupts.h"

namespace rowcast::python {

namespace nb = nanobind;

/// Runs `work` without the GIL. Every so often it lets signal handlers run and calls `tick`.
template <class Work>
auto run_released(nb::handle tick, Work work) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next = Clock::now() + InterruptCheck::kInterval;
  const nb::gil_scoped_release released;
  const InterruptCheck interrupts([&] {
    if (Clock::now() < next) return;
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    if (!tick.is_none()) tick();
    next = Clock::now() + InterruptCheck::kInterval;
  });
  return work();
}

void bind_decoding(nb::module_& module);
void bind_inputs(nb::module_& module);
void bind_reading(nb::module_& module);

}  // namespace rowcast::python
