#include "tensorflow/fextract.h"

#include <stdexcept>

namespace rowcast {
namespace {

Plan plan_of(int64_t features, bool packed) {
  if (features < 1 || features > static_cast<int64_t>(kMostColumns) - 2) {
    throw std::invalid_argument("num_features must be from 1 to 999,998");
  }
  const int64_t label = packed ? 1 : features;
  Field feature{.name = "feature", .columns = Slice{0, features}};
  if (packed) {
    feature = {.name = "feature",
               .kind = Field::Kind::digits,
               .columns = Column(0),
               .digits = static_cast<uint32_t>(features)};
  }
  const Schema schema({feature,
                       {.name = "label", .columns = Slice{label, label + 1}},
                       {.name = "weight", .columns = Slice{label + 1, label + 2}}},
                      {.width = static_cast<uint32_t>(label + 2)});
  return {SchemaData::of(schema), shape_of_lines(*SchemaData::of(schema))};
}

}  // namespace

FeatureExtractor::FeatureExtractor(int64_t features)
    : delimited_(plan_of(features, false)), packed_(plan_of(features, true)) {}

// A packed line has three cells, and more than one digit in the first.
const Plan& FeatureExtractor::plan_for(std::string_view line) const {
  size_t comma = line.find(',');
  if (comma == 1 || delimited_.shape.width == 3) return delimited_;
  for (int more = 0; more < 2 && comma != std::string_view::npos; ++more)
    comma = line.find(',', comma + 1);
  return comma == std::string_view::npos ? packed_ : delimited_;
}

ColumnBatch FeatureExtractor::decode(std::span<const std::string_view> lines) const {
  BatchBuilder builder(delimited_.outputs, OnError::raise);
  builder.reserve(lines.size());
  Destination to = builder.destination(0);
  to.batch_rows = lines.size();
  for (size_t first = 0, end = 0; first < lines.size(); first = end) {
    const Plan& plan = plan_for(lines[first]);
    for (end = first + 1; end < lines.size() && end - first < 64 && &plan_for(lines[end]) == &plan;)
      ++end;
    decode_lines(plan, lines.subspan(first, end - first), OnError::raise, first, to, nullptr);
  }
  return std::move(builder).finish(lines.size());
}

}  // namespace rowcast
