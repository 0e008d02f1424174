// Reading files: whole, or a batch at a time.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "analyze/infer.h"
#include "analyze/profile.h"
#include "analyze/vocabulary.h"
#include "analyze/whole.h"
#include "analyze/widening.h"
#include "python/arrays.h"
#include "python/calls.h"
#include "python/errors.h"
#include "python/inputs.h"
#include "reader/epochs.h"

namespace rowcast::python {
namespace {

using namespace nb::literals;

nb::tuple with_remarks(nb::handle result, const Remarks& remarks, OnError on_error) {
  return nb::make_tuple(result, remarks.notices, to_errors(remarks.errors, on_error));
}

nb::tuple read(const Files& files, const Schema* schema, std::string_view dialect, OnError on_error,
               size_t threads, nb::handle tick) {
  Remarks remarks;
  TextColumns text;
  const TextSink sink = [&](const Batch& stretch, bool first) {
    const nb::gil_scoped_acquire acquired;
    text.add(stretch, first);
  };
  Batch batch = run_released(tick, [&] {
    const FileSetOptions options = files.options(on_error, threads);
    return schema != nullptr
               ? read_whole(files.inputs, *schema, options, remarks, sink)
               : read_inferring(files.inputs, dialect_from_json(dialect), options, remarks, sink);
  });
  const BatchMaker maker(*batch.outputs);
  return with_remarks(maker.make(std::move(batch), &text), remarks, on_error);
}

nb::tuple vocabulary(const Files& files, const Schema& schema, std::string_view name,
                     std::optional<size_t> max_size, uint64_t min_count, OnError on_error,
                     size_t threads, nb::handle tick) {
  Remarks remarks;
  const std::vector<std::string> words = run_released(tick, [&] {
    return count_vocabulary(files.inputs, schema, name, {max_size, min_count},
                            files.options(on_error, threads), remarks);
  });
  const bool bytes =
      schema.fields()[find_field(*SchemaData::of(schema), name)].dtype == DType::bytes;
  nb::list result;
  for (const std::string& word : words)
    result.append(bytes ? nb::bytes(word.data(), word.size()) : nb::cast(word));
  return with_remarks(result, remarks, on_error);
}

Schema infer_files(const Files& files, std::string_view dialect) {
  return run_released(nb::none(),
                      [&] { return infer_schema(files.inputs, dialect_from_json(dialect)); });
}

Schema infer_fully(const Files& files, std::string_view dialect, nb::handle tick) {
  return run_released(tick, [&] {
    return infer_from_everything(files.inputs, dialect_from_json(dialect), files.options());
  });
}

nb::tuple profile(const Files& files, const Schema& schema, nb::handle tick) {
  Remarks remarks;
  const Profile found = run_released(
      tick, [&] { return profile_files(files.inputs, schema, files.options(), remarks); });
  nb::list fields;
  for (const FieldProfile& field : found.fields) {
    const nb::bytes sample(field.sample.data(), field.sample.size() * sizeof(double));
    fields.append(nb::make_tuple(field.cells, field.missing, field.least, field.greatest, sample));
  }
  return with_remarks(nb::make_tuple(found.rows, describe(*found.outputs), fields), remarks,
                      OnError::skip);
}

nb::tuple resolve_files(const Files& files, const Schema& schema) {
  FileSet file_set(files.inputs, SchemaData::of(schema), {});
  Schema resolved = run_released(nb::none(), [&] { return resolve_schema(file_set); });
  return nb::make_tuple(std::move(resolved), file_set.take_notices());
}

void make_epochs(Epochs* place, const Files& files, const Schema& schema, size_t batch_size,
                 bool shuffle, uint64_t seed, std::optional<std::pair<uint32_t, uint32_t>> shard,
                 bool drop_remainder, OnError on_error, size_t threads, bool zlib,
                 const nb::bytes& index, size_t shuffle_block, size_t shuffle_window) {
  ReadOptions options{batch_size,     shuffle,       seed,    std::nullopt,
                      drop_remainder, on_error,      threads, {index.c_str(), index.size()},
                      shuffle_block,  shuffle_window};
  if (shard) options.shard = Shard{shard->first, shard->second};
  new (place) Epochs(files.inputs, schema, options, {.zlib = zlib, .progress = files.progress});
}

// A pass, which Epochs also watches. Python keeps the Epochs alive.
struct PassHandle {
  // The next batch, or None.
  nb::object next(nb::handle tick) {
    const auto step = [&] { return epochs.next(*pass); };
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick) {
      next_tick = now + InterruptCheck::kInterval;
      tick();
    }
    std::optional<Batch> batch = pass->has_batch_ready() ? step() : run_released(tick, step);
    if (!batch) return nb::none();
    if (!maker) maker.emplace(*batch->outputs);
    return maker->make(std::move(*batch));
  }

  Epochs& epochs;
  std::shared_ptr<Pass> pass;
  std::optional<BatchMaker> maker;
  std::chrono::steady_clock::time_point next_tick;
};

}  // namespace

void bind_reading(nb::module_& module) {
  module.def("read", read, "files"_a, "schema"_a.none(), "dialect"_a, "on_error"_a, "threads"_a,
             "tick"_a.none());
  module.def("vocabulary", vocabulary, "files"_a, "schema"_a, "name"_a, "max_size"_a.none(),
             "min_count"_a, "on_error"_a, "threads"_a, "tick"_a.none());
  module.def("infer", infer_files);
  module.def("infer_fully", infer_fully, "files"_a, "dialect"_a, "tick"_a.none());
  module.def("profile", profile, "files"_a, "schema"_a, "tick"_a.none());
  module.def("resolve", resolve_files);

  nb::class_<PassHandle>(module, "Pass")
      .def("next", &PassHandle::next)
      .def("errors", [](const PassHandle& handle) {
        return to_errors(handle.pass->errors(), handle.epochs.file_set().options().on_error);
      });
  nb::class_<Epochs>(module, "Epochs")
      .def("__init__", make_epochs, "files"_a, "schema"_a, "batch_size"_a, "shuffle"_a, "seed"_a,
           "shard"_a.none(), "drop_remainder"_a, "on_error"_a, "threads"_a, "zlib"_a, "index"_a,
           "shuffle_block"_a, "shuffle_window"_a)
      .def("resolved",
           [](Epochs& epochs) {
             return run_released(nb::none(), [&] { return resolve_schema(epochs.file_set(), 1); });
           })
      .def("outputs", [](Epochs& epochs) { return describe(*epochs.file_set().outputs()); })
      .def("take_notices", [](Epochs& epochs) { return epochs.file_set().take_notices(); })
      .def(
          "num_batches",
          [](Epochs& epochs, nb::handle tick) {
            return run_released(tick, [&] { return epochs.num_batches(); });
          },
          "tick"_a.none())
      .def(
          "begin",
          [](Epochs& epochs, uint64_t mine, uint64_t of, nb::handle tick) {
            return PassHandle{epochs, run_released(tick, [&] { return epochs.begin({mine, of}); })};
          },
          "mine"_a, "of"_a, "tick"_a.none(), nb::keep_alive<0, 1>())
      .def(
          "store_index",
          [](Epochs& epochs, nb::handle tick) {
            run_released(tick, [&] { epochs.store_index(); });
          },
          "tick"_a.none())
      .def("set_epoch", &Epochs::set_epoch)
      .def("errors",
           [](Epochs& epochs) {
             return to_errors(epochs.errors(), epochs.file_set().options().on_error);
           })
      .def("identity",
           [](Epochs& epochs) {
             const Identity identity = run_released(nb::none(), [&] { return epochs.identity(); });
             return std::vector{identity.files, identity.schema, identity.options_fingerprint()};
           })
      .def("state", &Epochs::state)
      .def("load_state", &Epochs::load_state);
}

}  // namespace rowcast::python
