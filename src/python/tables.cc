// Tables, and streams of them, as the capsules of Arrow's PyCapsule interface.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/text.h"
#include "column/arrow.h"
#include "column/preview.h"
#include "python/calls.h"

namespace rowcast::python {
namespace {

template <class Arrow>
nb::capsule capsule_of(Arrow arrow, const char* name) {
  const auto drop = [](void* held) noexcept {
    const std::unique_ptr<Arrow> own(static_cast<Arrow*>(held));
    if (own->release != nullptr) own->release(own.get());
  };
  return {new Arrow(arrow), name, drop};
}

// Pulls tables from a Python iterator. A consumer may call it on any thread, with or without the
// GIL.
class TableIterator {
 public:
  explicit TableIterator(nb::handle tables) : tables_(hold(nb::iter(tables))) {}

  std::optional<ColumnData> operator()() const {
    return with_gil([&]() -> std::optional<ColumnData> {
      const nb::object table = nb::steal(PyIter_Next(tables_.get()));
      if (table.is_valid()) return nb::cast<const ColumnData&>(table);
      if (PyErr_Occurred() == nullptr) return std::nullopt;
      const nb::python_error error;
      throw std::runtime_error(std::string(nb::str(error.type().attr("__name__")).c_str()) + ": " +
                               nb::str(error.value()).c_str());
    });
  }

 private:
  Callback tables_;
};

ArrowType type_of(const ColumnData& table, bool has_views, nb::handle requested) {
  const void* schema =
      requested.is_none() ? nullptr : PyCapsule_GetPointer(requested.ptr(), "arrow_schema");
  if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  return {table, has_views, static_cast<const ArrowSchema*>(schema)};
}

nb::capsule stream(const ColumnData& table, bool has_views, nb::handle requested,
                   nb::handle tables) {
  std::function<std::optional<ColumnData>()> next = [left = std::optional(table)]() mutable {
    return std::exchange(left, std::nullopt);
  };
  if (!tables.is_none()) next = TableIterator(tables);
  return capsule_of(export_stream(type_of(table, has_views, requested), std::move(next)),
                    "arrow_array_stream");
}

// The column's name, its type, and its first values.
std::vector<std::string> preview(const ColumnData& table, size_t number, size_t rows) {
  const ColumnData& column = table.children.at(number);
  std::vector<std::string> cells = {printable(clip(table.names->at(number), 60)),
                                    describe_type(column)};
  for (size_t row = 0; row < std::min(rows, table.length); ++row)
    cells.push_back(describe_value(column, row));
  return cells;
}

}  // namespace

void bind_tables(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<ColumnData>(module, "Table")
      .def("stream", stream, "has_views"_a, "requested"_a.none(), "tables"_a.none() = nb::none())
      .def("schema",
           [](const ColumnData& table, bool has_views) {
             return capsule_of(export_type({table, has_views}), "arrow_schema");
           })
      .def("preview", preview)
      .def("shape",
           [](const ColumnData& table) { return std::pair(table.length, table.children.size()); });
}

}  // namespace rowcast::python
