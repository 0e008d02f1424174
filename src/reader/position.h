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
  /// Set only when one rank reads the rows in file order. All zeros means unknown.
  FilePosition stream;
};

/// A place in an epoch: the same on every rank.
struct EpochPosition {
  uint64_t epoch = 0;
  PassPosition position;
  std::vector<Stage> earlier;  ///< The stages that ran with another world or batch size.
  /// The epoch was begun in version 1 of the order, and so must end in it.
  bool has_first_order = false;
  /// The epoch was begun on the files that an earlier release chose. See Standing::was_read.
  bool has_earlier_files = false;

  [[nodiscard]] bool has_begun() const { return position.batch != 0 || !earlier.empty(); }
};

}  // namespace rowcast
