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
/// The columns after these exist only if they are asked for, or occur in the file.
inline constexpr size_t kUsualLibsvmColumns = 4;

struct LibsvmLine {
  /// Splits a line. With `has_label`, only a line that starts with a space may lack a label, which
  /// is how scikit-learn writes such a row.
  LibsvmLine(std::string_view line, bool has_label);

  const std::optional<std::string_view>& operator[](std::string_view name) const {
    return cells.at(std::ranges::find(kLibsvmColumns, name) - kLibsvmColumns.begin());
  }

  /// Whether its `label:weight` could also be its first pair.
  [[nodiscard]] bool may_lack_label() const;

  /// In the order of kLibsvmColumns. libffm's fields are interleaved with the features, so those
  /// two cells have the same text.
  std::array<std::optional<std::string_view>, kLibsvmColumns.size()> cells;
};

Notice no_label_notice(uint64_t line, std::string_view record);

// The parts of libsvm's entry in kFormats that have their own files.
bool recognise_libsvm(Head& head);
void lay_out_libsvm(Head& head);
std::unique_ptr<Surveyor> make_libsvm_surveyor(const Inference& inference);

}  // namespace rowcast
