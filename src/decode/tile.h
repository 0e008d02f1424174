// A few records, copied side by side into padded memory that fits the cache, with their cells
// found. The copy is what lets kernels read past a cell, and index many short records in one pass.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "decode/cell_list.h"
#include "decode/formats/found_cells.h"
#include "decode/scalar/split.h"
#include "schema/plan.h"

namespace rowcast {

class Tile {
 public:
  void start(const Plan& plan, const Kernels* kernels, uint32_t width);

  /// Adds the record that is `head` followed by `tail`.
  void add(std::string_view head, std::string_view tail = {});
  /// Fills an empty tile with records, less their line ends, until it has `most_bytes`. Stops
  /// before one that is too long.
  void fill(std::span<const std::string_view> records, size_t most_bytes);

  [[nodiscard]] size_t rows() const { return row_ends_.size(); }
  [[nodiscard]] size_t bytes() const { return size_; }

  /// Finds every cell. A row with bad quoting or the wrong width is marked, and given empty cells.
  void index(std::span<uint8_t> bad_rows);

  /// The cells of some columns, `count` to a row, in row-major order. Valid until the next call.
  Cells select(std::span<const Run> runs, uint32_t count);

  /// What a format other than CSV found, beside the cells.
  [[nodiscard]] const FoundCells& found() const { return in_format_; }
  [[nodiscard]] uint32_t width() const { return width_; }

  /// Whether all of the text is known to be UTF-8.
  [[nodiscard]] bool is_utf8() const { return is_utf8_; }

  /// Whether any cell may have been quoted.
  [[nodiscard]] bool had_quotes() const { return had_quotes_; }

 private:
  char* text() { return storage_.data() + kPadding; }
  [[nodiscard]] bool suits_kernels() const;
  void index_in_format(std::span<uint8_t> bad_rows);
  bool index_all_rows();
  bool index_row(size_t row);
  bool split_row(size_t row);
  // In tile_dialects.cc, for a syntax that is not usual, and for uneven rows.
  bool index_dialect(size_t first_row, size_t end_row);
  void unescape_cells(uint32_t begin, uint32_t end, size_t count, bool has_null);
  /// Gives a row empty cells from `column` on.
  void blank(size_t row, size_t column);
  /// Narrows the cells between `delimiters` to their content, as cells `first` and on.
  void unwrap(const uint32_t* delimiters, size_t count, bool any_quoted, size_t first);
  [[nodiscard]] uint32_t row_start(size_t row) const {
    return row == 0 ? 1 : row_ends_[row - 1] + delimiter_size_;
  }

  const Plan* plan_ = nullptr;
  const Kernels* kernels_ = nullptr;
  uint32_t width_ = 0;
  char delimiter_ = ',';
  uint32_t delimiter_size_ = 1;
  bool had_quotes_ = false;

  std::vector<char> storage_;
  uint32_t size_ = 0;  ///< The text starts with one spare byte, for the first cell to follow.
  std::vector<uint32_t> row_ends_;
  bool has_empty_record_ = false;
  bool is_utf8_ = false;

  std::vector<uint32_t> delimiters_;
  std::vector<uint64_t> doubled_;
  CellList unwrapped_;
  CellList found_;
  FoundCells in_format_;
  Cells all_{};
  CellList selected_;
  std::vector<RawCell> raw_cells_;
};

}  // namespace rowcast
