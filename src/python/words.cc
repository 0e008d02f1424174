// Vocabularies, which reach the core without a JSON value for each word.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "base/text.h"
#include "python/calls.h"
#include "schema/schema_data.h"

namespace rowcast::python {
namespace {

struct Words {
  WordTable::Shared table;
};

Words from_lines(const nb::bytes& file) {
  return run_released(nb::none(),
                      [text = view_of(file)] { return Words{WordTable::of_lines(text)}; });
}

std::optional<Words> from_words(const nb::tuple& words) {
  WordTable::Builder builder;
  for (const nb::handle word : words) {
    std::string_view text;
    if (PyBytes_Check(word.ptr())) {
      text = {PyBytes_AS_STRING(word.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(word.ptr()))};
    } else if (!nb::try_cast(word, text)) {
      return std::nullopt;
    }
    builder.add(text);
  }
  return run_released(nb::none(), [&] { return Words{std::move(builder).finish()}; });
}

nb::list first_words(const Words& self, size_t most) {
  nb::list words;
  for (size_t i = 0; i < std::min(most, self.table->size()); ++i) {
    const std::string_view word = (*self.table)[i];
    words.append(is_utf8(word) ? nb::cast(word) : to_bytes(word));
  }
  return words;
}

}  // namespace

void bind_words(nb::module_& module) {
  nb::class_<Words>(module, "Words")
      .def_static("from_lines", from_lines)
      .def_static("from_words", from_words)
      .def_static("large_ones",
                  [](const Schema& schema) {
                    std::vector<Words> large;
                    for (WordTable::Shared& table : large_tables(*SchemaData::of(schema)))
                      large.push_back({std::move(table)});
                    return large;
                  })
      .def_static("finder", [] { return std::bit_cast<uintptr_t>(&WordTable::held); })
      .def("__len__", [](const Words& self) { return self.table->size(); })
      .def("key", [](const Words& self) { return self.table->key(); })
      .def("first", first_words)
      .def("view", [](const Words& self) {
        const std::string_view packed = self.table->packed();
        return nb::steal(PyMemoryView_FromMemory(const_cast<char*>(packed.data()),
                                                 std::ssize(packed), PyBUF_READ));
      });
}

}  // namespace rowcast::python
