// A line of libsvm or LETOR: `label[:weight] [qid:number] index:value ... [# comment]`.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace rowcast {

struct LibsvmLine {
  /// With `has_label`, only a line that starts with a space may lack one, as scikit-learn writes
  /// a row that has none.
  LibsvmLine(std::string_view line, bool has_label);

  /// In the order of kLibsvmColumns.
  std::array<std::optional<std::string_view>, 4> cells;
};

}  // namespace rowcast
