// Some records of a file, as detection looks at them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decode/scalar/split.h"
#include "frame/framer.h"

namespace rowcast {

enum class CellKind : uint8_t {
  empty,
  missing,
  value,  ///< A number, with either decimal mark, or a bool.
  word,
  other,  ///< Such as "12%", "3rd" or "-".
};

void require_columns_within_limit(size_t width);

CellKind kind_of_cell(std::string_view cell);

/// Views records in the caller's text, which must outlive it. It caches its splits, so only one
/// thread may use it.
struct Sample {
  /// Frames `text`, which is followed by padding, leaving out blank rows.
  Sample(std::string_view text, const Framing& framing, uint64_t first_line);
  /// Takes framed records, which need not be adjacent. Each must be followed by padding.
  Sample(Records framed, Syntax written);

  [[nodiscard]] size_t size() const { return records.size(); }
  [[nodiscard]] bool holds(char byte) const;
  /// The number of cells, or 0 if the record's quoting is faulty.
  [[nodiscard]] size_t width(size_t row) const;
  /// The cells, without the quotes or spaces around them. Doubled quotes stay doubled.
  [[nodiscard]] std::vector<std::string_view> cells(size_t row) const;
  [[nodiscard]] CellKind kind_of(std::string_view cell) const;
  /// The column names that the record would give as a header.
  [[nodiscard]] std::vector<std::string> names(size_t row) const;

  struct Vote {
    size_t width = 0;
    size_t rows = 0;
    size_t first_row = 0;
  };
  /// The most common width of at least `least`, and on a tie the earliest.
  [[nodiscard]] Vote usual_width(size_t least) const;

  /// The record in the original text, before any conversion to UTF-8.
  [[nodiscard]] std::string_view raw(size_t row) const {
    return raw_.empty() ? records.text[row] : raw_[row];
  }

  Records records;  ///< In UTF-8, since a byte of another encoding may look like a delimiter.
  Syntax syntax;
  MissingWords na;  ///< Missing words, in addition to the usual ones.

 private:
  void convert();
  /// The result is valid until the next call.
  [[nodiscard]] std::span<const RawCell> split(size_t row) const;
  [[nodiscard]] size_t count_cells(size_t row, bool may_be_quoted) const;

  std::string_view whole_;  ///< Text that contains every record, or empty if none is known.
  std::vector<std::string_view> raw_;
  std::shared_ptr<const std::string> converted_;

  // Caches, since detection repeats its questions for each of perhaps thousands of files.
  mutable std::vector<size_t> widths_;
  mutable std::vector<RawCell> raw_cells_;
  mutable std::vector<std::string_view> cells_;
  mutable size_t split_row_ = SIZE_MAX;  ///< The row of `cells_`.
};

}  // namespace rowcast
