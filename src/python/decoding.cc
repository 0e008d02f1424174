// Schemas, and lines in memory.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/text.h"
#include "decode/lines.h"
#include "python/arrays.h"
#include "python/calls.h"
#include "python/errors.h"
#include "schema/require.h"

namespace rowcast::python {
namespace {

std::string_view text_of_line(PyObject* line, size_t index) {
  if (PyBytes_Check(line))
    return {PyBytes_AS_STRING(line), static_cast<size_t>(PyBytes_GET_SIZE(line))};
  if (!PyUnicode_Check(line)) {
    throw nb::type_error(concat("decode takes lines of str or bytes, but item ", index, " is ",
                                Py_TYPE(line)->tp_name)
                             .c_str());
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(line, &size);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<size_t>(size)};
}

struct ArrayDecoder : LineDecoder {
  using LineDecoder::LineDecoder;
  BatchMaker maker{*outputs};
};

// `lines` is a tuple, so that no other thread can free a line while the GIL is released.
nb::tuple decode(const ArrayDecoder& self, const nb::tuple& lines) {
  std::vector<std::string_view> records(lines.size());
  for (size_t i = 0; i < records.size(); ++i)
    records[i] = text_of_line(PyTuple_GET_ITEM(lines.ptr(), i), i);
  ErrorReport errors;
  ColumnBatch batch = run_released(nb::none(), [&] { return self.decode(records, &errors); });
  StringMaker strings;
  return nb::make_tuple(
      self.maker.make(std::move(batch), strings),
      errors.count + errors.unlabelled != 0 ? to_errors(errors, self.on_error) : nb::none());
}

}  // namespace

void bind_decoding(nb::module_& module) {
  nb::class_<Schema>(module, "Schema")
      .def_static("from_json", &Schema::from_json)
      .def("to_json", &Schema::to_json)
      .def("outline", [](const Schema& schema) { return outline_of(*SchemaData::of(schema)); })
      .def("has_option_of_csv",
           [](const Schema& schema) { return !option_of_csv(schema.dialect()).empty(); })
      .def("without", &Schema::without)
      .def("line_layout", [](const Schema& schema) {
        const auto& data = SchemaData::of(schema);
        const Plan plan(data, shape_of_lines(*data));
        require(!plan.has_outside_columns,
                "a field names a column that lines lack; drop it with schema.without(name), or "
                "list it in names=");
        return nb::make_tuple(plan.shape.width, plan.positions,
                              !plan.shape.syntax.encoding.empty());
      });
  nb::class_<ArrayDecoder>(module, "Decoder")
      .def(nb::init<const Schema&, OnError>())
      .def("outputs", [](const ArrayDecoder& self) { return describe(*self.outputs); })
      .def("decode", decode);
  module.def("fingerprint", [](const nb::bytes& text) { return fingerprint(view_of(text)); });
}

}  // namespace rowcast::python
