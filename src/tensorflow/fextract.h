// Lines of features, a label and a weight, with the features written "0,1,1,0" or "0110".
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "decode/lines.h"

namespace rowcast {

class FeatureExtractor {
 public:
  explicit FeatureExtractor(int64_t features);

  /// float32 feature [N, features], label [N, 1] and weight [N, 1]. Each line may have either form.
  [[nodiscard]] ColumnBatch decode(std::span<const std::string_view> lines) const;

 private:
  [[nodiscard]] const Plan& plan_for(std::string_view line) const;

  Plan delimited_;
  Plan packed_;
};

}  // namespace rowcast
