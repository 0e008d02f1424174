// Reading whole files.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "infer/infer.h"
#include "infer/profile.h"
#include "infer/statistics.h"
#include "infer/table.h"
#include "infer/vocabulary.h"
#include "infer/widening.h"
#include "python/arrays.h"
#include "python/calls.h"
#include "python/errors.h"
#include "python/inputs.h"
#include "reader/whole.h"
#include "schema/dtype.h"

namespace rowcast::python {
namespace {

using namespace nb::literals;

nb::tuple with_remarks(nb::handle result, const Remarks& remarks, OnError on_error) {
  return nb::make_tuple(result, remarks.notices, to_errors(remarks.errors, on_error));
}

nb::tuple read(const Files& files, const Schema* schema, std::string_view dialect,
               const ReadOptions& rows, nb::handle tick) {
  Remarks remarks;
  StringMaker strings;
  TextColumns text(strings);
  const TextSink sink = [&](std::span<const ColumnBatch> parts, bool first) {
    with_gil([&] { text.add(parts, first); });
  };
  ColumnBatch batch = run_released(tick, [&] {
    const FileSetOptions options = files.options(rows);
    return schema != nullptr
               ? read_whole(files.inputs, *schema, options, remarks, sink)
               : read_inferring(files.inputs, inference_from_json(dialect), options, remarks, sink);
  });
  const BatchMaker maker(*batch.outputs);
  return with_remarks(maker.make(std::move(batch), strings, &text), remarks, rows.on_error);
}

nb::tuple table(const Files& files, const Schema* schema, std::string_view given,
                const ReadOptions& rows, nb::handle tick) {
  Remarks remarks;
  const FileSetOptions options = files.options(rows);
  ColumnData made = run_released(tick, [&] {
    return read_table(files.inputs, schema, inference_from_json(given), options, remarks);
  });
  return with_remarks(nb::cast(std::move(made)), remarks, rows.on_error);
}

nb::tuple scan_plan(const Files& files, const Schema* schema, std::string_view given,
                    const ReadOptions& rows) {
  const FileSetOptions options = files.options(rows);
  ScanPlan plan = run_released(nb::none(), [&] {
    return plan_scan(files.inputs, schema, inference_from_json(given), options);
  });
  return nb::make_tuple(std::move(plan.schema), plan.batch_size, plan.rows_per_byte, plan.row_size,
                        options.notices->take());
}

nb::tuple vocabularies(const Files& files, const Schema& schema, std::string_view name,
                       bool by_column, std::optional<size_t> max_size, uint64_t min_count,
                       const ReadOptions& rows, nb::handle tick) {
  Remarks remarks;
  const VocabularyRequest request{name, {max_size, min_count}, by_column};
  const std::vector<Vocabulary> found = run_released(tick, [&] {
    return count_vocabularies(files.inputs, schema, request, files.options(rows), remarks);
  });
  const bool bytes =
      SchemaData::of(schema)->fields[find_field(*SchemaData::of(schema), name)].dtype ==
      DType::bytes;
  nb::list result;
  for (const Vocabulary& words : found) {
    nb::list list;
    for (const std::string& word : words) list.append(bytes ? to_bytes(word) : nb::cast(word));
    result.append(list);
  }
  return with_remarks(result, remarks, rows.on_error);
}

nb::tuple infer_files(const Files& files, std::string_view given, bool fully,
                      const ReadOptions& rows, nb::handle tick) {
  const FileSetOptions options = files.options(rows);
  Schema schema = run_released(tick, [&] {
    const Inference inference = inference_from_json(given);
    return fully ? infer_from_everything(files.inputs, inference, options)
                 : infer_schema(files.inputs, inference, options);
  });
  return nb::make_tuple(std::move(schema), options.notices->take());
}

nb::tuple profile(const Files& files, const Schema& schema, const ReadOptions& rows,
                  nb::handle tick) {
  Remarks remarks;
  const Profile found = run_released(
      tick, [&] { return profile_files(files.inputs, schema, files.options(rows), remarks); });
  nb::list fields;
  for (const FieldProfile& field : found.fields) {
    const nb::bytes sample(field.sample.data(), field.sample.size() * sizeof(double));
    nb::list commonest;
    for (const auto& [text, share] : field.commonest)
      commonest.append(nb::make_tuple(to_bytes(text), share));
    fields.append(nb::make_tuple(field.cells, field.missing, field.least, field.greatest, sample,
                                 field.mean, field.deviation, field.unknown, field.distinct,
                                 commonest));
  }
  return with_remarks(nb::make_tuple(found.rows, describe(*found.outputs), fields), remarks,
                      OnError::skip);
}

nb::tuple statistics(const Files& files, const Schema& schema, const ReadOptions& rows,
                     nb::handle tick) {
  Remarks remarks;
  nb::list fields;
  for (const FieldStatistics& field : run_released(tick, [&] {
         return gather_statistics(files.inputs, schema, files.options(rows), remarks);
       })) {
    std::vector<double> figures;
    for (const Moments& each : field.moments) {
      figures.insert(figures.end(), {each.count, each.mean(), each.deviation(), each.least.rounded,
                                     static_cast<double>(each.least.rest), each.greatest.rounded,
                                     static_cast<double>(each.greatest.rest)});
    }
    fields.append(nb::make_tuple(field.name, name_of(field.dtype), field.shape, field.places,
                                 nb::bytes(figures.data(), figures.size() * sizeof(double))));
  }
  return with_remarks(fields, remarks,
                      rows.on_error == OnError::mask ? OnError::skip : rows.on_error);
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
  module.def("read", read, "files"_a, "schema"_a.none(), "inference"_a, "options"_a,
             "tick"_a.none());
  module.def("plan_scan", scan_plan, "files"_a, "schema"_a.none(), "inference"_a, "options"_a);
  module.def("table", table, "files"_a, "schema"_a.none(), "inference"_a, "options"_a,
             "tick"_a.none());
  module.def("vocabularies", vocabularies, "files"_a, "schema"_a, "name"_a, "by_column"_a,
             "max_size"_a.none(), "min_count"_a, "options"_a, "tick"_a.none());
  module.def("infer", infer_files, "files"_a, "inference"_a, "fully"_a, "options"_a,
             "tick"_a.none());
  module.def("profile", profile, "files"_a, "schema"_a, "options"_a, "tick"_a.none());
  module.def("statistics", statistics, "files"_a, "schema"_a, "options"_a, "tick"_a.none());
  module.def("resolve", resolve_files);
}

}  // namespace rowcast::python
