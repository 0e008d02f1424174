// The seam between formats and kernels: a format finds the cells of a record, and nothing else.
// CSV, whose records are searched many at a time, does the same in Tile.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decode/cell_list.h"
#include "schema/plan.h"

namespace rowcast {

/// The items of a cell that the format itself makes a list. An object's are its keys and values.
struct Nested {
  Nesting nesting = kScalar;
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t list = 0;  ///< Which of FoundCells::items has them.
};

struct ItemList {
  CellList cells;
  uint32_t count = 0;
};

/// Why a format refused a record.
struct FormatFault {
  uint32_t at = 0;  ///< In the text.
  std::string_view cause;
  std::string expected;
  std::optional<std::string> key;
};

struct FoundCells {
  /// A cell that the record lacks keeps `before` 0, and is empty.
  CellList cells;
  std::vector<Nested> nested;  ///< For each cell, in JSON.
  std::vector<ItemList> items;
  std::vector<uint8_t> seen_objects;
  bool met_unsampled = false;  ///< Something that SchemaData::unsampled asks about.
  FormatFault fault;           ///< The last.
};

/// One record, in padded text that a format may change, and where its cells go.
struct RecordSearch {
  const Plan& plan;
  const Kernels* kernels;
  char* text;
  uint32_t begin;
  uint32_t end;
  size_t first_cell;
  FoundCells& found;
};

/// Each returns false, and sets the fault, for a bad record.
bool find_json_cells(const RecordSearch& search);
bool find_libsvm_cells(const RecordSearch& search);

}  // namespace rowcast
