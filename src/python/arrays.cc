#include "python/arrays.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <array>

#include "python/calls.h"
#include "schema/dtype.h"

namespace rowcast::python {
namespace {

// In the order of DType.
constexpr std::array<int, 14> kTypes = {
    NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64, NPY_INT8,   NPY_INT16, NPY_INT32,  NPY_INT64,
    NPY_UINT8,   NPY_UINT16,  NPY_UINT32,  NPY_UINT64, NPY_BOOL,  NPY_OBJECT, NPY_OBJECT};

// Without `data` the array has memory of its own.
nb::object new_array(DType dtype, std::span<const npy_intp> shape, void* data) {
  // NumPy releases the GIL to clear memory, so this needs `call_python`.
  PyObject* array = call_python([&] {
    return PyArray_NewFromDescr(&PyArray_Type,
                                PyArray_DescrFromType(kTypes[static_cast<size_t>(dtype)]),
                                static_cast<int>(shape.size()), shape.data(), nullptr, data,
                                data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr);
  });
  if (array == nullptr) nb::raise_python_error();
  return nb::steal(array);
}

PyArrayObject* as_array(const nb::object& array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

// The base object that keeps an array's C++ memory alive. A capsule would need a second allocation.
struct Owner {
  PyObject header;
  std::shared_ptr<void> memory;

  static PyObject* make(std::shared_ptr<void> memory) {
    static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(drop)}, {0, nullptr}};
    static PyType_Spec spec = {"rowcast._core.Memory", sizeof(Owner), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyObject* type = nullptr;
    if (type == nullptr) type = PyType_FromSpec(&spec);
    Owner* owner =
        type != nullptr ? PyObject_New(Owner, reinterpret_cast<PyTypeObject*>(type)) : nullptr;
    if (owner == nullptr) nb::raise_python_error();
    std::construct_at(&owner->memory, std::move(memory));
    return &owner->header;
  }

  static void drop(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    std::destroy_at(&reinterpret_cast<Owner*>(object)->memory);
    PyObject_Free(object);
    Py_DECREF(type);
  }
};

nb::object number_array(std::shared_ptr<void> data, DType dtype, std::span<const npy_intp> shape) {
  nb::object array = new_array(dtype, shape, data.get());
  if (PyArray_SetBaseObject(as_array(array), Owner::make(std::move(data))) != 0)
    nb::raise_python_error();
  return array;
}

nb::object output_class(const char* name) {
  return call_python([&] { return nb::getattr(nb::module_::import_("rowcast._outputs"), name); });
}

}  // namespace

void TextColumns::add(std::span<const ColumnBatch> text, bool first) {
  if (first) columns_ = std::vector<Strings>(text[0].columns.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const ColumnBatch& part : text) columns_[i].append(part.columns[i], maker_);
  }
}

BatchMaker::BatchMaker(const std::vector<Output>& outputs)
    : ragged_(output_class("Ragged")), sparse_(output_class("Sparse")) {
  if (PyArray_API == nullptr && call_python(_import_array) != 0) nb::raise_python_error();
  for (const Output& output : outputs)
    blank_[names_.emplace_back(output.name.data(), output.name.size())] = nb::none();
}

nb::object BatchMaker::array_of(ColumnData& column, size_t rows, StringMaker& maker,
                                Strings strings) const {
  std::array<npy_intp, 32> dims;
  dims[0] = static_cast<npy_intp>(rows);
  if (column.layout == ColumnData::Layout::list) {
    ColumnData& items = column.children[0];
    dims[0] = static_cast<npy_intp>(column.length + 1);
    const nb::object splits =
        number_array(std::move(column.values), DType::int64, {dims.data(), 1});
    const bool is_sparse = items.layout == ColumnData::Layout::structure;
    const nb::object values = array_of(is_sparse ? items.children[1] : items, items.length, maker);
    const nb::object indices =
        is_sparse ? array_of(items.children[0], items.length, maker) : nb::object();
    return call_python(
        [&] { return is_sparse ? sparse_(indices, values, splits) : ragged_(values, splits); });
  }
  size_t rank = 1;
  ColumnData* leaves = &column;
  for (; !leaves->children.empty(); leaves = leaves->children.data())
    dims.at(rank++) = leaves->width;
  if (!leaves->text)
    return number_array(std::move(leaves->values), leaves->dtype, {dims.data(), rank});
  strings.append(*leaves, maker);
  // The array owns its memory, so that it can be resized in place.
  nb::object array = new_array(DType::text, {dims.data(), rank}, nullptr);
  strings.move_to(static_cast<PyObject**>(PyArray_DATA(as_array(array))));
  return array;
}

nb::dict BatchMaker::make(ColumnBatch batch, StringMaker& maker, TextColumns* text) const {
  auto arrays = nb::steal<nb::dict>(PyDict_Copy(blank_.ptr()));
  if (!arrays.is_valid()) nb::raise_python_error();
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    // Text that went to a sink has left an empty column, and the splits of groups have their own
    // length.
    const size_t rows = batch.columns[i].length != 0 ? batch.columns[i].length : batch.rows;
    const nb::object values =
        array_of(batch.columns[i], rows, maker, text != nullptr ? text->take(i) : Strings());
    if (PyDict_SetItem(arrays.ptr(), names_[i].ptr(), values.ptr()) != 0) nb::raise_python_error();
  }
  return arrays;
}

nb::list describe(const std::vector<Output>& outputs) {
  nb::list described;
  for (const Output& output : outputs) {
    described.append(
        nb::make_tuple(output.name, name_of(output.dtype), output.dims, ragged_levels(output),
                       output.index_dtype ? name_of(*output.index_dtype) : "", output.item_dims));
  }
  return described;
}

}  // namespace rowcast::python
