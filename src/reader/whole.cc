#include "reader/whole.h"

#include <algorithm>

#include "reader/pass.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

bool suits_sink(std::span<const Field> fields) {
  const auto is_text = [](const Field& field) { return is_string(field.dtype); };
  return std::ranges::any_of(fields, is_text) &&
         std::ranges::none_of(fields, [&](const Field& f) { return is_text(f) && is_ragged(f); });
}

// Gives the last batch.
std::optional<ColumnBatch> pass_over(FileSet& files, Batching batching, ErrorReport& errors) {
  PassSetup setup;
  setup.files = {std::shared_ptr<void>(), &files};
  setup.options.batch_size = size_t{1} << 60;
  setup.options.on_error = files.options().on_error;
  setup.versions = files.begin_pass();
  setup.batching = std::move(batching);
  Pass pass(std::move(setup), {});
  std::optional<ColumnBatch> last;
  while (std::optional<ColumnBatch> batch = pass.next()) last = std::move(batch);
  errors = pass.errors();
  return last;
}

}  // namespace

ColumnBatch read_whole(FileSet& files, ErrorReport& errors, const TextSink& sink,
                       const MakeInspector& inspect) {
  std::optional<ColumnBatch> batch = pass_over(
      files, {Batching::Size::whole, inspect, suits_sink(files.schema()->fields) ? sink : nullptr},
      errors);
  return batch ? std::move(*batch)
               : BatchBuilder(files.outputs(), files.options().on_error).finish(0);
}

ColumnBatch read_whole(const Inputs& inputs, const Schema& schema, const FileSetOptions& options,
                       Remarks& remarks, const TextSink& sink) {
  FileSet files(inputs, SchemaData::of(schema), options);
  ColumnBatch batch = read_whole(files, remarks.errors, sink);
  remarks.schema = files.schema();
  remarks.notices = files.take_notices();
  return batch;
}

ErrorReport inspect_all(FileSet& files, const MakeInspector& inspect) {
  ErrorReport errors;
  pass_over(files, {Batching::Size::by_piece, inspect}, errors);
  return errors;
}

}  // namespace rowcast
