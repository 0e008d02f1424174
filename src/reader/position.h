// Where a reader is.
#pragma once

#include <cstdint>
#include <vector>

#include "order/stage.h"
#include "scan/streamed_pieces.h"

namespace rowcast {

/// A place between two batches of a pass.
struct PassPosition {
  uint64_t batch = 0;  ///< The batches before it.
  /// Only for all of the rows in file order, on one rank. It is all zeros where it is not known.
  FilePosition stream;
};

/// A place in an epoch: the same on every rank.
struct EpochPosition {
  uint64_t epoch = 0;
  PassPosition position;
  std::vector<Stage> earlier;  ///< The stages that ran with another world or batch size.
  /// An epoch that was begun in the first version of the order ends in it.
  bool has_first_order = false;
  /// Likewise for the set of files. See Standing::was_read.
  bool has_earlier_files = false;

  [[nodiscard]] bool has_begun() const { return position.batch != 0 || !earlier.empty(); }
};

}  // namespace rowcast
