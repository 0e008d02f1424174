#include "decode/path_cells.h"

#include <algorithm>

namespace rowcast {

Cells PathCells::fill(const Cells& own, const Group& group, size_t first_row,
                      const PositionOf& position_of) {
  list_.make_room(own.count);
  uint32_t size = 0;
  for (size_t row = first_row, cell = 0; cell < own.count; ++row) {
    const std::span<const std::string> values = position_of(row).path_values;
    for (const std::optional<uint32_t>& column : group.path_columns) {
      const bool is_of_path = column && own.before[cell] == 0;
      const std::string_view text = is_of_path ? values[*column] : own[cell];
      char* const to = room_for(storage_, kPadding + size + text.size() + 2) + kPadding + size;
      // Keep the byte before the cell, which tells JSON's "" from null.
      *to = is_of_path ? ',' : own.text[own.before[cell]];
      *std::ranges::copy(text, to + 1).out = ',';
      list_.before[cell] = size;
      list_.end[cell++] = size += static_cast<uint32_t>(text.size()) + 1;
    }
  }
  return list_.cells(storage_.data() + kPadding, own.count);
}

}  // namespace rowcast
