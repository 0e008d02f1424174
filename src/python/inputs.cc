// Paths and Python file objects as inputs.
#include "python/inputs.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <poll.h>

#include <bit>
#include <cstring>

#include "io/extent.h"
#include "io/stores.h"
#include "python/calls.h"

namespace rowcast::python {
namespace {

template <class... Arguments>
size_t read_into(char* to, size_t size, const Callback& read, Arguments... arguments) {
  return with_gil([&] {
    const auto bytes = nb::cast<nb::bytes>(nb::handle(read.get())(arguments..., size));
    if (bytes.size() > size)
      throw nb::value_error("a file object returned more bytes than it was asked for");
    std::memcpy(to, bytes.c_str(), bytes.size());
    return bytes.size();
  });
}

class ObjectSource : public ByteSource {
 public:
  ObjectSource(Callback read, int descriptor) : read_(std::move(read)), descriptor_(descriptor) {}

  size_t read(char* to, size_t size) override {
    const size_t count = read_into(to, size, read_);
    ran_short_ = count < size;
    return count;
  }

  // With no descriptor to poll, a short read is the only sign that the next may block, and there is
  // no way to wait for a limited time.
  bool ready(int milliseconds) override {
    if (descriptor_ < 0) return !ran_short_ || milliseconds != 0;
    pollfd wanted{.fd = descriptor_, .events = POLLIN};
    return poll(&wanted, 1, milliseconds) != 0;
  }

 private:
  Callback read_;
  int descriptor_;
  bool ran_short_ = false;
};

std::string to_string(const nb::bytes& bytes) { return std::string(view_of(bytes)); }

std::vector<std::string> to_strings(const nb::list& given) {
  std::vector<std::string> strings;
  for (const nb::handle item : given) strings.push_back(to_string(nb::cast<nb::bytes>(item)));
  return strings;
}

void add_paths(Files& files, const nb::list& given) {
  const std::vector<std::string> patterns = to_strings(given);
  Inputs found = run_released(nb::none(), [&] { return path_inputs(patterns); });
  std::ranges::move(found, std::back_inserter(files.inputs));
}

void add_remote(Files& files, const nb::bytes& given) {
  const std::string address = to_string(given);
  Inputs found = run_released(nb::none(), [&] { return remote_inputs(address); });
  std::ranges::move(found, std::back_inserter(files.inputs));
}

void add_addresses(Files& files, const nb::list& given) {
  const std::vector<std::string> addresses = to_strings(given);
  Inputs found =
      run_released(nb::none(), [&] { return inputs_at({addresses.begin(), addresses.end()}); });
  std::ranges::move(found, std::back_inserter(files.inputs));
}

void add_stream(Files& files, const nb::bytes& name, nb::object read, int descriptor) {
  files.inputs.push_back(
      stream_input(to_string(name), true, [read = hold(std::move(read)), descriptor] {
        return std::make_unique<ObjectSource>(read, descriptor);
      }));
}

void add_seekable(Files& files, const nb::bytes& name, nb::object version, nb::object read) {
  ForeignFile file;
  file.version = [version = hold(std::move(version))] {
    const auto [size, tag] = with_gil(
        [&] { return nb::cast<std::pair<uint64_t, uint64_t>>(nb::handle(version.get())()); });
    return FileVersion{size, tag};
  };
  file.read = [read = hold(std::move(read))](uint64_t offset, char* to, size_t count) {
    return read_into(to, count, read, offset);
  };
  files.inputs.push_back(foreign_input(to_string(name), std::move(file)));
}

}  // namespace

void bind_inputs(nb::module_& module) {
  module.def("lend_stores", [](uintptr_t call) { lend_stores(std::bit_cast<StoreCall>(call)); });
  nb::class_<Files>(module, "Files")
      .def(nb::init<>())
      .def("add_paths", add_paths)
      .def("add_remote", add_remote)
      .def("add_addresses", add_addresses)
      .def("add_stream", add_stream)
      .def("add_seekable", add_seekable)
      .def(
          "end_source",
          [](Files& files, double share, std::optional<uint64_t> rows) {
            size_t count = files.inputs.size();
            for (const Mixture::Source& source : files.mixture.sources) count -= source.files;
            files.mixture.sources.push_back({count, share});
            files.mixture.rows = rows;
          },
          nb::arg("share"), nb::arg("rows").none())
      .def("mix",
           [](const Files& files) {
             nb::list sources;
             for (const auto& [count, share] : files.mixture.sources)
               sources.append(nb::make_tuple(count, share));
             return nb::make_tuple(sources, files.mixture.rows);
           })
      .def(
          "addresses",
          [](const Files& files, bool only_read) {
            nb::list names;
            for (const auto& input : files.inputs) {
              if (only_read && !input->standing.is_read()) continue;
              names.append(to_bytes(address_of(*input)));
            }
            return names;
          },
          nb::arg("only_read") = false)
      .def("planned_sizes",
           [](const Files& files) {
             nb::list sizes;
             for (const auto& input : files.inputs) sizes.append(input->extent->version.size);
             return sizes;
           })
      .def("names",
           [](const Files& files) {
             nb::list names;
             for (const auto& input : files.inputs) names.append(to_bytes(input->name()));
             return names;
           })
      .def("was_kept_waiting",
           [](const Files& files) { return files.progress->is_kept_waiting.exchange(false); })
      .def("all_seekable",
           [](const Files& files) { return std::ranges::none_of(files.inputs, &Input::is_stream); })
      .def("progress", [](const Files& files) {
        const Progress& progress = *files.progress;
        return nb::make_tuple(progress.done.load(), progress.total.load(),
                              progress.indexing.load());
      });
}

}  // namespace rowcast::python
