// A line of libsvm or LETOR: `label[:weight] [qid:number] index:value ... [# comment]`.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include "format/format.h"

namespace rowcast {

inline constexpr std::array<std::string_view, 4> kLibsvmColumns = {"label", "weight", "qid",
                                                                   "features"};

struct LibsvmLine {
  /// With `has_label`, only a line that starts with a space may lack one, as scikit-learn writes
  /// a row that has none.
  LibsvmLine(std::string_view line, bool has_label);

  const std::optional<std::string_view>& operator[](std::string_view name) const {
    return cells.at(std::ranges::find(kLibsvmColumns, name) - kLibsvmColumns.begin());
  }

  /// In the order of kLibsvmColumns.
  std::array<std::optional<std::string_view>, 4> cells;
};

// The parts of its entry in kFormats that have files of their own.
bool recognise_libsvm(Head& head);
void lay_out_libsvm(Head& head);
std::unique_ptr<Surveyor> make_libsvm_surveyor(const Inference& inference);

}  // namespace rowcast
