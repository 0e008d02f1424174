#include "python/arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/text.h"
#include "decode/explain.h"
#include "python/strings.h"
#include "schema/dtype.h"

namespace rowcast::python {
namespace {

nb::object number_array(std::shared_ptr<void> data, DType dtype, const std::vector<size_t>& shape) {
  using Code = nb::dlpack::dtype_code;
  const Code code = is_float(dtype)            ? Code::Float
                    : is_signed_integer(dtype) ? Code::Int
                    : dtype == DType::boolean  ? Code::Bool
                                               : Code::UInt;
  void* values = data.get();
  const nb::capsule owner(new std::shared_ptr<void>(std::move(data)), [](void* held) noexcept {
    delete static_cast<std::shared_ptr<void>*>(held);
  });
  const nb::dlpack::dtype element{static_cast<uint8_t>(code),
                                  static_cast<uint8_t>(8 * size_of(dtype)), 1};
  return nb::ndarray<nb::numpy>(values, shape.size(), shape.data(), owner, nullptr, element).cast();
}

nb::object string_array(const Array& array, DType dtype, const std::vector<size_t>& shape) {
  nb::object result = nb::module_::import_("numpy").attr("empty")(shape, "object");
  Py_buffer view;
  if (PyObject_GetBuffer(result.ptr(), &view, PyBUF_WRITABLE | PyBUF_FORMAT) != 0)
    nb::raise_python_error();
  auto** slots = static_cast<PyObject**>(view.buf);
  PyBuffer_Release(&view);
  const auto* texts = static_cast<const std::string_view*>(array.data.get());
  StringMaker maker(dtype, array.size);
  for (size_t i = 0; i < array.size; ++i) {
    if (i % 65536 == 65535 && PyErr_CheckSignals() != 0) nb::raise_python_error();
    Py_SETREF(slots[i], maker.make(texts[i]));
  }
  return result;
}

nb::object lossy_text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()),
                                        "backslashreplace"));
}

}  // namespace

nb::list to_arrays(const Batch& batch) {
  nb::list arrays;
  std::vector<size_t> shape;
  for (size_t i = 0; i < batch.arrays.size(); ++i) {
    const Output& output = (*batch.outputs)[i];
    const Array& array = batch.arrays[i];
    shape = {output.ragged ? array.size : batch.rows};
    shape.insert(shape.end(), output.dims.begin(), output.dims.end());
    nb::object values = is_string(output.dtype) ? string_array(array, output.dtype, shape)
                                                : number_array(array.data, output.dtype, shape);
    if (output.ragged)
      values =
          nb::make_tuple(values, number_array(array.row_splits, DType::int64, {batch.rows + 1}));
    arrays.append(values);
  }
  return arrays;
}

nb::list describe(const std::vector<Output>& outputs) {
  nb::list described;
  for (const Output& output : outputs) {
    described.append(
        nb::make_tuple(output.name, name_of(output.dtype), output.dims, output.ragged));
  }
  return described;
}

nb::object to_exception(const BadRecord& record) {
  const nb::object path =
      record.path.empty() ? nb::none() : nb::steal(PyUnicode_DecodeFSDefault(record.path.c_str()));
  nb::object error = nb::module_::import_("rowcast._errors")
                         .attr("DecodeError")(lossy_text(record.message), path, record.line,
                                              record.column, lossy_text(record.text));
  error.attr("_context") =
      nb::make_tuple(printable(record.before), printable(record.text), printable(record.after));
  return error;
}

nb::object to_errors(const ErrorReport& report, OnError on_error) {
  nb::list examples;
  for (const BadRecord& example : report.examples) examples.append(to_exception(example));
  return nb::module_::import_("rowcast._errors")
      .attr("Errors")(report.count, nb::tuple(examples), report.causes, report.empty_rows,
                      summarize(report, on_error));
}

}  // namespace rowcast::python
