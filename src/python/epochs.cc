// Bindings for reading files in batches: options, epochs and passes.
#include "reader/epochs.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <thread>

#include "base/fork_safe.h"
#include "infer/infer.h"
#include "infer/table.h"
#include "python/arrays.h"
#include "python/calls.h"
#include "python/errors.h"
#include "python/inputs.h"
#include "reader/options.h"
#include "schema/settled.h"

namespace rowcast::python {
namespace {

using namespace nb::literals;

// A lock that its owner may take again, as a signal handler does. The GIL guards its fields, so a
// forked child can take it over from a thread that did not survive the fork.
class ReentrantLock {
 public:
  void lock() {
    const std::thread::id self = std::this_thread::get_id();
    while (depth_ != 0 && owner_ != self && forks_ == count_forks())
      run_released(nb::none(), [] { std::this_thread::sleep_for(std::chrono::microseconds(200)); });
    if (std::exchange(owner_, self) != self) depth_ = 0;
    forks_ = count_forks();
    ++depth_;
  }
  void unlock() { --depth_; }

 private:
  std::thread::id owner_;
  size_t depth_ = 0;
  uint64_t forks_ = 0;
};

struct SharedEpochs {
  /// Runs `work(epochs)` under the lock, and without the GIL.
  template <class Work>
  auto run(nb::handle tick, Work work) {
    const std::scoped_lock lock(mutex);
    return run_released(tick, [&] { return work(epochs); });
  }
  FileSet& files() { return epochs.planner().files(); }

  Epochs epochs;
  ReentrantLock mutex;
};

// A pass as Python sees it. `nb::keep_alive` keeps its SharedEpochs alive.
class PassHandle {
 public:
  PassHandle(SharedEpochs& shared, std::shared_ptr<Pass> pass, bool gives_tables)
      : shared_(shared), pass_(std::move(pass)), gives_tables_(gives_tables) {}
  PassHandle(PassHandle&&) = default;
  ~PassHandle() { close(); }

  // No Python code runs between the place moving on and the caller getting the batch, so a state
  // that a signal handler saves never counts a batch that was not delivered.
  nb::object next(nb::handle tick, nb::handle report, nb::handle convert) {
    const std::scoped_lock lock(shared_.mutex);
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick_) {
      next_tick_ = now + InterruptCheck::kInterval;
      call_python(tick);
    }
    const auto step = [&] { return pass_->next(); };
    std::optional<ColumnBatch> batch = pass_->has_batch_ready() ? step() : run_released(tick, step);
    nb::object result = nb::none();
    call_python([&] {
      if (const auto notices = shared_.files().take_notices(); !notices.empty()) report(notices);
      if (!batch) return;
      if (!maker_ && !gives_tables_) maker_.emplace(*batch->outputs);
      result = gives_tables_ ? nb::cast(table_of(*batch, *shared_.files().options().decoded))
                             : maker_->make(std::move(*batch), strings_);
      if (!convert.is_none()) result = convert(result);
    });
    shared_.epochs.follow(*pass_);
    return result;
  }

  nb::object errors() { return to_errors(pass_->errors(), shared_.files().options().on_error); }

  // Workers may be waiting for the GIL, so release it while they stop. Once Python is exiting they
  // never get it, so the pass is leaked.
  void close() {
    if (!pass_) return;
    auto* dropped = new std::shared_ptr<Pass>(std::move(pass_));
    if (Py_IsInitialized() == 0) return;
    const GilRelease released;
    delete dropped;
  }

 private:
  SharedEpochs& shared_;
  std::shared_ptr<Pass> pass_;
  bool gives_tables_;
  std::optional<BatchMaker> maker_;
  StringMaker strings_;
  std::chrono::steady_clock::time_point next_tick_;
};

// `given` is a BatchOptions.
void make_options(ReadOptions* place, nb::handle given, const nb::bytes& index, OnError on_error,
                  std::string_view choice) {
  const auto get = [&]<class T>(const char* name, T unset) {
    return nb::cast<std::optional<T>>(given.attr(name)).value_or(unset);
  };
  ReadOptions options{.batch_size = get("batch_size", size_t{0}),
                      .shuffle = get("shuffle", false),
                      .seed = get("seed", uint64_t{0}),
                      .drop_remainder = get("drop_remainder", false),
                      .on_error = on_error,
                      .threads = get("threads", size_t{0}),
                      .index = {index.c_str(), index.size()},
                      .shuffle_block = get("shuffle_block", size_t{0}),
                      .shuffle_window = get("shuffle_window", size_t{0}),
                      .split_seed = nb::cast<std::optional<uint64_t>>(given.attr("split_seed")),
                      .choice = choice_from_json(choice)};
  if (const auto shard =
          nb::cast<std::optional<std::pair<uint32_t, uint32_t>>>(given.attr("shard")))
    options.shard = Shard{shard->first, shard->second};
  if (const auto split = nb::cast<std::optional<std::pair<double, double>>>(given.attr("split")))
    options.split = Split{split->first, split->second};
  check_choice(options);
  new (place) ReadOptions(std::move(options));
}

void make_epochs(SharedEpochs* place, const Files& files, const Schema& schema,
                 const ReadOptions& options, bool zlib,
                 const std::optional<std::vector<std::string>>& columns, bool may_keep_nothing) {
  const FileSetOptions extras{
      .zlib = zlib,
      .decoded = columns ? fields_for_columns(*SchemaData::of(schema), *columns) : nullptr,
      .settled = files.settled,
      .may_keep_nothing = may_keep_nothing,
      .progress = files.progress};
  const auto plan = [&] { return Planner(files.inputs, schema, options, extras, files.mixture); };
  new (place) SharedEpochs{Epochs(run_released(nb::none(), plan))};
}

nb::list shards(SharedEpochs& self, size_t count, uint64_t least_file, nb::object scan,
                size_t helpers, nb::handle tick) {
  Cutting cutting{.count = count, .least_file = least_file, .helpers = helpers};
  if (!scan.is_none()) {
    cutting.scan = [scan = hold(std::move(scan))](const std::string& shard,
                                                  const std::string& request) {
      return with_gil([&] {
        const nb::object found = nb::handle(scan.get())(to_bytes(shard), to_bytes(request));
        return std::string(view_of(nb::cast<nb::bytes>(found)));
      });
    };
  }
  nb::list packed;
  for (const std::string& shard :
       self.run(tick, [&](Epochs& epochs) { return epochs.planner().shards(cutting); }))
    packed.append(to_bytes(shard));
  return packed;
}

}  // namespace

void bind_epochs(nb::module_& module) {
  using Self = SharedEpochs;
  nb::class_<ReadOptions>(module, "Options").def("__init__", make_options);
  nb::class_<PassHandle>(module, "Pass")
      .def("next", &PassHandle::next, "tick"_a, "report"_a, "convert"_a.none())
      .def("errors", &PassHandle::errors)
      .def("close", &PassHandle::close);
  nb::class_<Self>(module, "Epochs")
      .def("__init__", make_epochs, "files"_a, "schema"_a, "options"_a, "zlib"_a,
           "columns"_a.none(), "may_keep_nothing"_a)
      .def("shards", shards, "count"_a, "least_file"_a, "scan"_a.none(), "helpers"_a,
           "tick"_a.none())
      .def("scan_for_cuts",
           [](Self& self, const nb::bytes& given) {
             const std::string_view request = view_of(given);
             return to_bytes(self.run(
                 nb::none(), [&](Epochs&) { return scan_for_cuts(self.files(), request); }));
           })
      .def("resolved",
           [](Self& self) {
             return self.run(nb::none(), [&](Epochs&) { return resolve_schema(self.files(), 1); });
           })
      .def("outputs",
           [](Self& self) { return describe(*self.epochs.planner().empty_batch().outputs); })
      .def("blank_table",
           [](Self& self) {
             return self.run(nb::none(), [&](Epochs& epochs) {
               FileSet& files = self.files();
               if (!files.has_outputs()) files.first_layout();
               return table_of(epochs.planner().empty_batch(), *files.options().decoded);
             });
           })
      .def("count_files", [](Self& self) { return self.files().inputs().size(); })
      .def("take_notices", [](Self& self) { return self.files().take_notices(); })
      .def(
          "num_batches",
          [](Self& self, nb::handle tick) {
            return self.run(tick, [](Epochs& epochs) { return epochs.planner().num_batches(); });
          },
          "tick"_a.none())
      .def(
          "store_index",
          [](Self& self, nb::handle tick) {
            self.run(tick, [](Epochs& epochs) { epochs.planner().store_index(); });
          },
          "tick"_a.none())
      .def(
          "begin",
          [](Self& self, uint64_t mine, uint64_t of, bool is_one_run, bool gives_tables,
             nb::handle tick) {
            const Turn turn{mine, of, is_one_run};
            return PassHandle(self, self.run(tick, [&](Epochs& e) { return e.begin(turn); }),
                              gives_tables);
          },
          "mine"_a, "of"_a, "is_one_run"_a, "gives_tables"_a, "tick"_a.none(),
          nb::keep_alive<0, 1>())
      .def("set_epoch",
           [](Self& self, uint64_t epoch) {
             self.run(nb::none(), [&](Epochs& epochs) { epochs.set_epoch(epoch); });
           })
      .def("errors",
           [](Self& self) {
             const std::scoped_lock lock(self.mutex);
             return to_errors(self.epochs.errors(), self.files().options().on_error);
           })
      .def("identity",
           [](Self& self) {
             return self.run(nb::none(), [](Epochs& epochs) {
               const Identity& identity = epochs.planner().identity();
               return std::vector{identity.files, identity.schema, identity.options_fingerprint()};
             });
           })
      .def("state",
           [](Self& self) { return self.run(nb::none(), [](Epochs& e) { return e.state(); }); })
      .def("state_at",
           [](Self& self, uint64_t epoch, uint64_t batch) {
             return self.run(nb::none(), [&](Epochs& e) { return e.state_at(epoch, batch); });
           })
      .def("load_state", [](Self& self, std::string_view json) {
        self.run(nb::none(), [&](Epochs& epochs) { epochs.load_state(json); });
      });
}

}  // namespace rowcast::python
