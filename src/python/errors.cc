#include "python/errors.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "base/text.h"
#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "python/calls.h"

namespace rowcast::python {
namespace {

nb::object lossy_text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()),
                                        "backslashreplace"));
}

template <class... Arguments>
nb::object construct(const char* module, const char* name, const Arguments&... arguments) {
  return call_python([&] { return nb::module_::import_(module).attr(name)(arguments...); });
}

}  // namespace

nb::object to_exception(const BadRecord& record) {
  const nb::object path =
      record.path.empty() ? nb::none() : nb::steal(PyUnicode_DecodeFSDefault(record.path.c_str()));
  nb::object error = construct("rowcast._errors", "DecodeError", lossy_text(record.message), path,
                               record.line, record.column, lossy_text(record.text));
  error.attr("_context") =
      nb::make_tuple(printable(record.before), printable(record.text), printable(record.after));
  return error;
}

nb::object to_errors(const ErrorReport& report, OnError on_error) {
  nb::list examples;
  for (const BadRecord& example : report.examples) examples.append(to_exception(example));
  return construct("rowcast._errors", "Errors", report.count, nb::tuple(examples), report.causes,
                   report.empty_rows, summarize(report, on_error), report.unlabelled);
}

}  // namespace rowcast::python
