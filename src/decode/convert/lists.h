// Splits cells that hold lists into their items.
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

  // The results of the last call.
  Cells lists{};
  std::vector<size_t> offsets;  ///< List i has the items from `offsets[i]` to the next.
  /// The lists with unbalanced brackets, or with quoted items that cannot be read safely.
  std::vector<size_t> malformed;

 private:
  /// These split one cell into innermost items, and into inner lists. Both return false if the cell
  /// is malformed.
  bool append_items(const char* text, std::string_view cell, const Rules& rules);
  bool append_lists(const char* text, std::string_view cell, char separator);
  /// Whether the lists are arrays that cover one whole ItemList in order, so that its items need no
  /// copy. Sets `list` and `offsets` if so.
  bool covers_item_list(const Items& given, const Rules& rules, uint32_t& list);

  CellList items_;
  std::vector<Nested> nested_;
  size_t count_ = 0;
};

}  // namespace rowcast
