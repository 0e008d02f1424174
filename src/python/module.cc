// The private module rowcast._core. python/rowcast/_core.pyi describes it.
#include <nanobind/stl/string_view.h>

#include "base/cores.h"
#include "base/executor.h"
#include "base/text.h"
#include "python/calls.h"
#include "python/errors.h"
#include "rowcast/decode.h"

namespace rowcast::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const DecodeError& error) {
    const nb::object exception = to_exception(error.record());
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (const FileError& error) {
    // Given an errno, OSError constructs the right subclass, such as FileNotFoundError.
    const std::string problem = printable(error.problem());
    const nb::object path = nb::steal(PyUnicode_DecodeFSDefault(error.path().c_str()));
    const nb::object exception =
        error.code() != 0 ? nb::handle(PyExc_OSError)(error.code(), problem.c_str(), path)
                          : nb::handle(PyExc_OSError)(printable(error.what()).c_str());
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace
}  // namespace rowcast::python

NB_MODULE(_core, module) {
  using namespace rowcast;
  using namespace rowcast::python;
  // Batches are often still held when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  nb::enum_<OnError>(module, "OnError")
      .value("RAISE", OnError::raise)
      .value("SKIP", OnError::skip)
      .value("MASK", OnError::mask);
  module.attr("version") = ROWCAST_VERSION;
  module.def("simd_target", simd_target);
  module.def("usable_cores", usable_cores);
  module.def("serial_seconds",
             [] { return std::chrono::duration<double>(Executor::serial_time()).count(); });
  module.def("printable",
             [](const nb::bytes& text) { return nb::str(printable(view_of(text)).c_str()); });
  bind_decoding(module);
  bind_words(module);
  bind_tokenizers(module);
  bind_inputs(module);
  bind_tables(module);
  bind_reading(module);
  bind_epochs(module);
  bind_shards(module);
}
