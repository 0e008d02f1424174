// What is wrong with one cell, found on the plain path.
#pragma once

#include <optional>
#include <string>

#include "decode/errors/explain.h"
#include "decode/formats/found_cells.h"

namespace rowcast {

struct Problem {
  std::string cause;
  std::string detail;
  std::string text;
};

struct CellToCheck {
  const char* text;  ///< Padded, and holds the cell and its items.
  std::string_view cell;
  size_t column;  ///< Among its field's.
  Nested nested;
  const CellList* items = nullptr;
};

std::optional<Problem> check_cell(const CellToCheck& checked, const Group& group, const Plan& plan,
                                  RecordPosition place);

}  // namespace rowcast
