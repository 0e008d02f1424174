// Reading whole files.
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
    with_gil([&] { text.add(stretch, first); });
  };
  Batch batch = run_released(tick, [&] {
    const FileSetOptions options = files.options(on_error, threads);
    return schema != nullptr
               ? read_whole(files.inputs, *schema, options, remarks, sink)
               : read_inferring(files.inputs, inference_from_json(dialect), options, remarks, sink);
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

nb::tuple infer_files(const Files& files, std::string_view given, bool fully, nb::handle tick) {
  const FileSetOptions options = files.options();
  Schema schema = run_released(tick, [&] {
    const Inference inference = inference_from_json(given);
    return fully ? infer_from_everything(files.inputs, inference, options)
                 : infer_schema(files.inputs, inference, options);
  });
  return nb::make_tuple(std::move(schema), options.notices->take());
}

nb::tuple profile(const Files& files, const Schema& schema, nb::handle tick) {
  Remarks remarks;
  const Profile found = run_released(
      tick, [&] { return profile_files(files.inputs, schema, files.options(), remarks); });
  nb::list fields;
  for (const FieldProfile& field : found.fields) {
    const nb::bytes sample(field.sample.data(), field.sample.size() * sizeof(double));
    nb::list commonest;
    for (const auto& [text, share] : field.commonest)
      commonest.append(nb::make_tuple(nb::bytes(text.data(), text.size()), share));
    fields.append(nb::make_tuple(field.cells, field.missing, field.least, field.greatest, sample,
                                 field.mean, field.deviation, field.unknown, field.distinct,
                                 commonest));
  }
  return with_remarks(nb::make_tuple(found.rows, describe(*found.outputs), fields), remarks,
                      OnError::skip);
}

nb::tuple resolve_files(const Files& files, const Schema& schema) {
  std::vector<std::string> notices;
  Schema resolved = run_released(nb::none(), [&] {
    FileSet file_set(files.inputs, SchemaData::of(schema), {});
    Schema found = resolve_schema(file_set);
    notices = file_set.take_notices();
    return found;
  });
  return nb::make_tuple(std::move(resolved), notices);
}

}  // namespace

void bind_reading(nb::module_& module) {
  module.def("read", read, "files"_a, "schema"_a.none(), "dialect"_a, "on_error"_a, "threads"_a,
             "tick"_a.none());
  module.def("vocabulary", vocabulary, "files"_a, "schema"_a, "name"_a, "max_size"_a.none(),
             "min_count"_a, "on_error"_a, "threads"_a, "tick"_a.none());
  module.def("infer", infer_files, "files"_a, "inference"_a, "fully"_a, "tick"_a.none());
  module.def("profile", profile, "files"_a, "schema"_a, "tick"_a.none());
  module.def("resolve", resolve_files);
}

}  // namespace rowcast::python
