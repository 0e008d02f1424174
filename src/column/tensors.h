// A column as the dense tensors that a graph op returns. Saved models depend on their order.
#pragma once

#include <span>
#include <vector>

#include "column/column.h"

namespace rowcast {

/// Calls `use(values, shape)` for each tensor. A ragged column gives its values and then its row
/// splits, from the innermost level out. A sparse one gives its indices first.
template <class Use>
void for_each_tensor(const ColumnData& column, const Use& use) {
  std::vector<int64_t> shape = {static_cast<int64_t>(column.length)};
  const ColumnData* level = &column;
  for (; level->layout == ColumnData::Layout::fixed_list; level = level->children.data())
    shape.push_back(level->width);
  if (level->children.empty()) return use(*level, std::span<const int64_t>(shape));
  for (const ColumnData& child : column.children) for_each_tensor(child, use);
  if (column.layout != ColumnData::Layout::list) return;
  ++shape[0];
  use(ColumnData{.dtype = DType::int64, .length = column.length + 1, .values = column.values},
      std::span<const int64_t>(shape));
}

}  // namespace rowcast
