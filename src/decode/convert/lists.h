// From lists' cells to their items.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "decode/found_cells.h"
#include "schema/plan.h"

namespace rowcast {

/// Cells that may be lists themselves. `nested` is empty if the format found no array among them.
struct Items {
  Cells cells;
  std::span<const Nested> nested;
};

/// Splits the lists at one depth of a field.
class ListSplitter {
 public:
  struct Rules {
    const Field& field;
    const ListOptions& list;
    bool is_innermost;
    const Syntax& syntax;
    const Kernels* kernels;
    std::span<const ItemList> found;  ///< The items of the arrays that the format found.
  };

  /// The items of all the lists, valid until the next call.
  Items split(const Items& lists, const Rules& rules);

  // Of the last call.
  Cells lists{};
  std::vector<size_t> offsets;   ///< List i has the items from `offsets[i]` to the next.
  std::vector<size_t> doubtful;  ///< The lists in which an item's own quotes are in doubt.

 private:
  /// Returns false if the list is doubtful.
  bool append_split(const char* text, std::string_view cell, const Rules& rules);

  bool append_lists(const char* text, std::string_view cell, char separator);
  /// Whether the lists are arrays that have all of one ItemList between them, in order.
  bool are_all_of(const Items& given, const Rules& rules, uint32_t& list);

  CellList items_;
  std::vector<Nested> nested_;
  size_t count_ = 0;
};

}  // namespace rowcast
