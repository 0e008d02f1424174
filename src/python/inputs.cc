// Paths and Python file objects as inputs.
#include "python/inputs.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <cstring>

#include "python/calls.h"

namespace rowcast::python {
namespace {

// A callable that the core may copy and drop without the GIL.
using Callback = std::shared_ptr<nb::object>;

Callback hold(nb::object callable) {
  return {new nb::object(std::move(callable)), [](const nb::object* held) {
            const nb::gil_scoped_acquire acquired;
            delete held;
          }};
}

template <class... Arguments>
size_t read_into(char* to, size_t size, const Callback& read, Arguments... arguments) {
  const nb::gil_scoped_acquire acquired;
  const auto bytes = nb::cast<nb::bytes>((*read)(arguments..., size));
  if (bytes.size() > size)
    throw nb::value_error("a file object returned more bytes than it was asked for");
  std::memcpy(to, bytes.c_str(), bytes.size());
  return bytes.size();
}

class ObjectSource : public Source {
 public:
  explicit ObjectSource(Callback read) : read_(std::move(read)) {}
  size_t read(char* to, size_t size) override { return read_into(to, size, read_); }

 private:
  Callback read_;
};

std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void add_paths(Files& files, const nb::list& given) {
  std::vector<std::string> patterns;
  for (const nb::handle pattern : given)
    patterns.push_back(to_string(nb::cast<nb::bytes>(pattern)));
  Inputs found = run_released(nb::none(), [&] { return path_inputs(patterns); });
  std::ranges::move(found, std::back_inserter(files.inputs));
}

void add_stream(Files& files, const nb::bytes& name, nb::object read) {
  files.inputs.push_back(stream_input(to_string(name), true, [read = hold(std::move(read))] {
    return std::make_unique<ObjectSource>(read);
  }));
}

void add_seekable(Files& files, const nb::bytes& name, nb::object version, nb::object read,
                  bool lasting) {
  ForeignFile file{.lasting = lasting};
  file.version = [version = hold(std::move(version))] {
    const nb::gil_scoped_acquire acquired;
    const auto [size, modified] = nb::cast<std::pair<uint64_t, uint64_t>>((*version)());
    return FileVersion{size, modified};
  };
  file.read = [read = hold(std::move(read))](uint64_t offset, char* to, size_t size) {
    return read_into(to, size, read, offset);
  };
  files.inputs.push_back(foreign_input(to_string(name), std::move(file)));
}

}  // namespace

void bind_inputs(nb::module_& module) {
  nb::class_<Files>(module, "Files")
      .def(nb::init<>())
      .def("add_paths", add_paths)
      .def("add_stream", add_stream)
      .def("add_seekable", add_seekable)
      .def("names",
           [](const Files& files) {
             nb::list names;
             for (const auto& input : files.inputs)
               names.append(nb::bytes(input->name().data(), input->name().size()));
             return names;
           })
      .def("all_seekable",
           [](const Files& files) { return std::ranges::none_of(files.inputs, &Input::is_stream); })
      .def("progress", [](const Files& files) {
        const Progress& progress = *files.progress;
        return nb::make_tuple(progress.done.load(), progress.total.load(),
                              progress.indexing.load());
      });
}

}  // namespace rowcast::python
