// A few records, copied side by side into padded memory that fits the cache, with their cells
// found. The copy is what lets kernels read past a cell, and index many short records in one pass.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "decode/found_cells.h"
#include "decode/scalar/split.h"

namespace rowcast {

struct Tile {
  void start(const Plan& for_plan, const Kernels* with_kernels, uint32_t cells_in_row);

  /// Adds the record that is `head` followed by `tail`.
  void add(std::string_view head, std::string_view tail = {});
  /// Fills an empty tile with records, less their line ends, until it has `most_bytes`. Stops
  /// before one that is too long.
  void fill(std::span<const std::string_view> records, size_t most_bytes);

  /// Asks the plan's format to find the cells, which fills in `found`.
  void index(std::span<uint8_t> bad_rows);
  /// Resets the tile to this one record, and finds its cells. Returns false if the record is bad.
  bool load_one(const Plan& for_plan, std::string_view record);
  /// The cells of some columns, `count` to a row, in row-major order. Valid until the next call.
  Cells select(std::span<const Run> runs, uint32_t count);
  /// As `select`, with an empty cell for each column that the records lack (kOutside).
  Cells select_with_gaps(std::span<const Run> runs, uint32_t count);

  [[nodiscard]] size_t rows() const { return row_ends.size(); }
  char* text() { return storage.data() + kPadding; }
  [[nodiscard]] uint32_t row_start(size_t row) const {
    return row == 0 ? 1 : row_ends[row - 1] + delimiter_size;
  }
  /// Sizes `found.cells` for the tile, and points `found.all` at it.
  void list_cells();
  /// Makes a range of `found.cells` empty.
  void blank(size_t first, size_t count);

  const Plan* plan = nullptr;
  const Kernels* kernels = nullptr;
  uint32_t width = 0;
  uint32_t delimiter_size = 1;  ///< A delimiter follows each record.
  std::vector<char> storage;
  uint32_t size = 0;  ///< Includes a spare first byte, which the first cell's `before` points at.
  std::vector<uint32_t> row_ends;
  bool has_empty_record = false;
  FoundCells found;

  // Scratch memory, for the format and for `select`.
  std::vector<uint32_t> offsets;
  std::vector<uint64_t> marks;
  std::vector<RawCell> raw_cells;
  CellList selected;
};

}  // namespace rowcast
