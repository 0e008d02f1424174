// From a list's cell to its items.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "decode/formats/found_cells.h"
#include "schema/plan.h"

namespace rowcast {

class ListSplitter {
 public:
  void clear() { count_ = 0; }

  /// Appends the items of `cell`, a view of `text` that does not start it. Returns false if an
  /// item's own quotes are in doubt. With `kernels`, the text must be padded.
  bool append(const char* text, std::string_view cell, const Field& field, const Syntax& syntax,
              const Kernels* kernels);

  /// Appends those that a format found.
  void append(const CellList& found, Nested nested);

  [[nodiscard]] size_t count() const { return count_; }
  Cells items(const char* text) {
    items_.make_room(count_);
    return items_.cells(text, count_);
  }

 private:
  CellList items_;
  size_t count_ = 0;
};

}  // namespace rowcast
