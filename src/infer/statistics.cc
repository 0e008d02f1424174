#include "infer/statistics.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/float_mode.h"
#include "infer/moments.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

bool is_measured(const Field& field) {
  return !holds_words(field) || field.kind == Field::Kind::lookup || pairs_of(field) != nullptr;
}

// Returns the schema with NaN or null in place of each default and of padding.
std::shared_ptr<const SchemaData> with_gaps(const SchemaData& schema) {
  auto data = std::make_shared<SchemaData>(schema);
  data->treatments.resize(data->fields.size());
  for (size_t i = 0; i < data->fields.size(); ++i) {
    Field& field = data->fields[i];
    if (!is_measured(field) || pairs_of(field) != nullptr) continue;
    const bool has_default = field.default_value || !field.defaults.empty();
    if (!is_float(field.dtype)) {
      data->treatments[i].has_nulls = has_default;
      data->treatments[i].pads_with_nulls = true;
      continue;
    }
    field.defaults.clear();
    if (has_default) field.default_value = double{NAN};
    if (field.list) field.list->pad = double{NAN};
    for (ListOptions& list : field.outer_lists) list.pad = double{NAN};
  }
  return data;
}

const std::vector<size_t>& shape_of(const Output& output) {
  return output.ragged ? output.item_dims : output.dims;
}

size_t width_of(const std::vector<size_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

class Measurer : public Inspector {
 public:
  Measurer(const std::vector<Field>& fields, std::vector<FieldStatistics>& all)
      : fields_(fields), all_(all), own_(fields.size()) {}

  void look_at_batch(const ColumnBatch& batch) override {
    const StandardFloats floats;
    for (size_t i = 0; i < own_.size(); ++i) {
      if (!is_measured(fields_[i])) continue;
      const size_t width = width_of(shape_of((*batch.outputs)[i]));
      own_[i] = {batch.columns[i].leaves().length / width, moments_of(batch.columns[i], width)};
    }
  }

  void conclude() override {
    const StandardFloats floats;
    for (size_t i = 0; i < own_.size(); ++i) {
      const auto& [places, moments] = own_[i];
      all_[i].places += places;
      all_[i].moments.resize(moments.size());
      for (size_t at = 0; at < moments.size(); ++at) all_[i].moments[at].merge(moments[at]);
    }
  }

 private:
  const std::vector<Field>& fields_;
  std::vector<FieldStatistics>& all_;
  std::vector<std::pair<uint64_t, std::vector<Moments>>> own_;
};

}  // namespace

std::vector<FieldStatistics> gather_statistics(const Inputs& inputs, const Schema& schema,
                                               FileSetOptions options, Remarks& remarks) {
  if (options.on_error == OnError::mask) options.on_error = OnError::skip;
  const std::vector<Field>& fields = SchemaData::of(schema)->fields;
  options.decoded = with_gaps(*SchemaData::of(schema));
  FileSet files(inputs, SchemaData::of(schema), options);
  std::vector<FieldStatistics> all(fields.size());
  remarks.errors = inspect_all(files, [&] { return std::make_unique<Measurer>(fields, all); });
  remarks.notices = files.take_notices();
  const Outputs outputs = files.outputs();
  std::vector<FieldStatistics> found;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!is_measured(fields[i])) continue;
    const Output& output = (*outputs)[i];
    all[i].moments.resize(width_of(shape_of(output)));
    found.push_back(
        {output.name, output.dtype, shape_of(output), all[i].places, std::move(all[i].moments)});
  }
  return found;
}

}  // namespace rowcast
