#include "reader/whole.h"

#include <algorithm>

#include "reader/planner.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

bool suits_sink(const FileSet& files) {
  if (files.options().rows.choice.group_length) return false;
  const std::vector<Field>& fields = files.schema()->fields;
  const auto is_text = [](const Field& field) { return is_string(field.dtype); };
  return std::ranges::any_of(fields, is_text) &&
         std::ranges::none_of(fields, [&](const Field& f) { return is_text(f) && is_ragged(f); });
}

// Runs a pass to its end, and returns its last batch.
std::optional<ColumnBatch> pass_over(FileSet& files, Batching batching, ErrorReport& errors) {
  const std::unique_ptr<Pass> pass =
      Planner({std::shared_ptr<void>(), &files})
          .pass_at({}, {}, Shares::of_the_epoch, std::move(batching));
  std::optional<ColumnBatch> last;
  while (std::optional<ColumnBatch> batch = pass->next()) last = std::move(batch);
  errors = pass->errors();
  return last;
}

}  // namespace

ColumnBatch read_whole(FileSet& files, ErrorReport& errors, const TextSink& sink,
                       const MakeInspector& inspect) {
  std::optional<ColumnBatch> batch = pass_over(
      files, {Batching::Size::whole, inspect, suits_sink(files) ? sink : nullptr}, errors);
  return batch
             ? std::move(*batch)
             : empty_batch(files.outputs(), files.options().on_error, files.options().rows.choice);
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
