// Calling the core from Python, and Python from the core.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <utility>

#include "base/interrupts.h"
#include "base/python_exit.h"

namespace rowcast::python {

namespace nb = nanobind;

/// Releases the GIL for its lifetime.
class GilRelease {
 public:
  GilRelease() { state = PyEval_SaveThread(); }
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    call_python([] { PyEval_RestoreThread(std::exchange(state, nullptr)); });
  }

  static inline thread_local PyThreadState* state = nullptr;
};

/// Holds the GIL for its lifetime, on any thread.
class GilAcquire {
 public:
  GilAcquire() : was_released_(GilRelease::state != nullptr) {
    if (!was_released_ && Py_IsInitialized() == 0) throw std::runtime_error("Python is exiting");
    call_python([this] {
      if (was_released_) return PyEval_RestoreThread(std::exchange(GilRelease::state, nullptr));
      before_ = PyGILState_Ensure();
    });
  }
  GilAcquire(const GilAcquire&) = delete;
  GilAcquire& operator=(const GilAcquire&) = delete;
  ~GilAcquire() {
    if (was_released_) {
      GilRelease::state = PyEval_SaveThread();
    } else {
      call_python([this] { PyGILState_Release(before_); });
    }
  }

 private:
  bool was_released_;
  PyGILState_STATE before_ = PyGILState_UNLOCKED;
};

template <class Call>
auto with_gil(Call call) {
  const GilAcquire acquired;
  return call_python(call);
}

/// A callable or an iterator that the core may copy and drop without the GIL.
using Callback = std::shared_ptr<PyObject>;

inline Callback hold(nb::object callable) {
  return {callable.release().ptr(), [](PyObject* held) {
            // Closing a file releases the GIL, so the reference is dropped under `call_python`.
            if (Py_IsInitialized() != 0) with_gil([&] { Py_DECREF(held); });
          }};
}

/// Runs `work` without the GIL. Every so often it lets signal handlers run and calls `tick`.
template <class Work>
auto run_released(nb::handle tick, Work work) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next = Clock::now() + InterruptCheck::kInterval;
  const GilRelease released;
  const InterruptCheck interrupts([&] {
    if (Clock::now() < next) return;
    with_gil([&] {
      if (PyErr_CheckSignals() != 0) nb::raise_python_error();
      if (!tick.is_none()) tick();
    });
    next = Clock::now() + InterruptCheck::kInterval;
  });
  return work();
}

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

void bind_decoding(nb::module_& module);
void bind_words(nb::module_& module);
void bind_tokenizers(nb::module_& module);
void bind_inputs(nb::module_& module);
void bind_reading(nb::module_& module);
void bind_epochs(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_shards(nb::module_& module);

}  // namespace rowcast::python
