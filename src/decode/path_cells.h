// A field's cells, where some of them are values from the file's path.
#pragma once

#include <vector>

#include "decode/cell_list.h"
#include "decode/errors/explain.h"

namespace rowcast {

/// The values are given with each row, so that files of many folders can share one plan.
class PathCells {
 public:
  /// A copy of the group's cells, with those that the records lack filled in. Valid until the next
  /// call.
  Cells fill(const Cells& own, const Group& group, size_t first_row, const PositionOf& position_of);

 private:
  std::vector<char> storage_;
  CellList list_;
};

}  // namespace rowcast
