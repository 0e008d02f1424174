// Finds the cells of a tile of CSV: all records at once if they are regular, or else one by one.
#pragma once

#include "decode/tile.h"

namespace rowcast {

class CsvCells {
 public:
  static void find(Tile& tile, std::span<uint8_t> bad_rows) { CsvCells(tile).index(bad_rows); }

 private:
  explicit CsvCells(Tile& tile) : tile_(tile) {}

  void index(std::span<uint8_t> bad_rows);
  [[nodiscard]] bool suits_kernels() const;
  bool index_all_rows();
  bool index_row(size_t row);
  bool split_row(size_t row);
  /// Strips quotes and padding from the cells between `delimiters`, and stores them from cell
  /// `first` on.
  void unwrap(const uint32_t* delimiters, size_t count, bool any_quoted, size_t first);
  /// Unescapes doubled quotes in the cells that `marks` has a bit in. `ends` are the cells'
  /// delimiters.
  void unescape_marked(std::span<const uint32_t> ends, std::span<const uint64_t> marks);
  void blank_from(size_t row, size_t column) {
    tile_.blank(row * width_ + column, width_ - column);
  }
  // These two are in dialect_cells.cc. They handle uneven rows, and syntaxes that are not usual.
  bool index_dialect(size_t first_row, size_t end_row);
  void unescape_cells(uint32_t begin, uint32_t end, size_t count, bool has_null);

  Tile& tile_;
  const Plan& plan_ = *tile_.plan;
  const Syntax& syntax_ = plan_.shape.syntax;
  const Kernels* const kernels_ = tile_.kernels;
  const uint32_t width_ = tile_.width;
  char* const text_ = tile_.text();
};

}  // namespace rowcast
