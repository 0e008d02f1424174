// What a format finds in a tile: the seam between formats and fields.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decode/cell_list.h"
#include "schema/plan.h"

namespace rowcast {

/// Whether a value holds other values. Each kind is one bit, so that kinds can form sets.
enum Nesting : uint8_t { kScalar = 1, kArray = 2, kObject = 4 };

/// Locates the items of a cell that is an array or object in its format. An object's items are its
/// keys and values, alternating.
struct Nested {
  Nesting nesting = kScalar;
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t list = 0;  ///< Which of FoundCells::items has them.
};

/// The items of all the arrays that one field takes at one depth.
struct ItemList {
  void make_room(size_t more) {
    cells.make_room(count + more);
    if (has_lists) room_for(nested, count + more);
  }
  /// Adds an empty item.
  void add() {
    make_room(1);
    std::tie(cells.before[count], cells.end[count]) = std::pair(0, 1);
    if (has_lists) nested[count] = {};
    ++count;
  }

  CellList cells;
  std::vector<Nested> nested;  ///< Only with `has_lists`.
  uint32_t count = 0;
  bool has_lists = false;
};

/// Why a format refused a record.
struct FormatFault {
  uint32_t at = 0;  ///< An offset in the text.
  std::string_view cause;
  std::string expected;
  std::optional<std::string> key;
  std::string_view advice;
};

struct FoundCells {
  Cells all{};              ///< In row-major order.
  bool is_utf8 = false;     ///< All of the text is known to be valid UTF-8.
  bool had_quotes = false;  ///< Some cell may have been quoted.

  /// A cell that the record lacks keeps `before` 0, and is empty.
  CellList cells;
  std::vector<Nested> nested;  ///< For each cell, in JSON.
  std::vector<ItemList> items;
  /// For each wanted key, the number of the record or item where it was last seen. This detects
  /// repeated keys.
  std::vector<uint64_t> visits;
  uint64_t last_visit = 0;
  /// Predicts the next key from the last time: at the start of each object, after each wanted key,
  /// and after an unwanted one. Every prediction is checked.
  std::vector<uint32_t> next_keys;
  bool met_unsampled = false;  ///< See Inspector::met_unsampled.
  FormatFault fault;           ///< The most recent fault.
};

}  // namespace rowcast
