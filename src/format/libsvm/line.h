// A line of libsvm or LETOR: `label[:weight] [qid:number] index:value ... [# comment]`.
// libffm has `field:index:value` in place of each pair.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include "base/notices.h"
#include "format/format.h"

namespace rowcast {

inline constexpr std::array<std::string_view, 6> kLibsvmColumns = {"label",    "weight", "qid",
                                                                   "features", "fields", "comment"};
/// The rest are columns only where they are asked for, or met.
inline constexpr size_t kUsualLibsvmColumns = 4;

struct LibsvmLine {
  /// With `has_label`, only a line that starts with a space may lack one, as scikit-learn writes
  /// a row that has none.
  LibsvmLine(std::string_view line, bool has_label);

  const std::optional<std::string_view>& operator[](std::string_view name) const {
    return cells.at(std::ranges::find(kLibsvmColumns, name) - kLibsvmColumns.begin());
  }

  /// Whether its `label:weight` could as well be the first of its pairs.
  [[nodiscard]] bool may_lack_label() const;

  /// In the order of kLibsvmColumns. The fields lie among the features, and have the same text.
  std::array<std::optional<std::string_view>, kLibsvmColumns.size()> cells;
};

Notice no_label_notice(uint64_t line, std::string_view record);

// The parts of its entry in kFormats that have files of their own.
bool recognise_libsvm(Head& head);
void lay_out_libsvm(Head& head);
std::unique_ptr<Surveyor> make_libsvm_surveyor(const Inference& inference);

}  // namespace rowcast
