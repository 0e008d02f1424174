// Finds a tile's cells when there are escapes, long delimiters, runs of spaces or uneven rows.
#include <algorithm>
#include <bit>

#include "format/csv/cells.h"

namespace rowcast {

// On failure the text and the found cells are unchanged. Uneven rows must come one at a time.
bool CsvCells::index_dialect(size_t first_row, size_t end_row) {
  const uint32_t begin = tile_.row_start(first_row);
  const uint32_t end = tile_.row_start(end_row);
  tile_.selected.make_room(end - begin);
  uint32_t* const before = tile_.selected.before.data();
  uint32_t* const ends = tile_.selected.end.data();
  char* const all = text_;
  const CellScan scan =
      kernels_->find_cells(all, begin, end, syntax_, before, ends, tile_.marks.data());
  const size_t width = end_row == first_row + 1 && syntax_.uneven ? scan.count : width_;
  if (scan.irregular || scan.count == 0 || scan.count != (end_row - first_row) * width)
    return false;
  for (size_t row = first_row, first = 0; row < end_row; ++row, first += width) {
    const uint32_t last_end = ends[first + width - 1];
    const bool fits = syntax_.spaced ? before[first] + 1 >= tile_.row_start(row) &&
                                           last_end <= tile_.row_ends[row]
                                     : last_end == tile_.row_ends[row];
    if (!fits) return false;
  }

  if (end_row - first_row == tile_.rows()) tile_.found.had_quotes = scan.quoted;
  for (size_t i = 0; (scan.quoted || syntax_.trim) && i < scan.count; ++i) {
    if (scan.quoted && all[before[i] + 1] == syntax_.quote) {
      ++before[i];
      --ends[i];
      continue;
    }
    while (before[i] + 1 < ends[i] && syntax_.is_padding(all[before[i] + 1])) ++before[i];
    while (before[i] + 1 < ends[i] && syntax_.is_padding(all[ends[i] - 1])) --ends[i];
  }
  if (scan.escaped) unescape_cells(begin, end, scan.count, scan.has_null);
  const size_t kept = std::min(scan.count, (end_row - first_row) * width_);
  std::copy_n(before, kept, &tile_.found.cells.before[first_row * width_]);
  std::copy_n(ends, kept, &tile_.found.cells.end[first_row * width_]);
  if (kept < width_) blank_from(first_row, kept);
  return true;
}

void CsvCells::unescape_cells(uint32_t begin, uint32_t end, size_t count, bool has_null) {
  char* const all = text_;
  uint32_t* const before = tile_.selected.before.data();
  uint32_t* const ends = tile_.selected.end.data();
  for (size_t i = 0; has_null && i < count; ++i) {
    const uint32_t at = before[i] + 1;
    const bool is_null =
        (int{ends[i] - at == 2} & int{all[at] == syntax_.escape} & int{all[at + 1] == 'N'}) != 0;
    tile_.marks[(at - begin) / 64] &= ~(uint64_t{is_null} << (at - begin) % 64);
  }
  for (uint32_t first = begin; !syntax_.quoting && first < end; first += 64) {
    for (uint64_t marks = tile_.marks[(first - begin) / 64]; marks != 0; marks &= marks - 1) {
      char& next = all[first + std::countr_zero(marks) + 1];
      next = unescaped(next, syntax_);
    }
  }
  // drop_bytes adjusts one ascending list of offsets, so interleave the starts and the ends. The
  // first start is skipped, since no byte is dropped before it.
  uint32_t* const offsets = room_for(tile_.offsets, 2 * count);
  for (size_t i = 0; i < count; ++i) {
    offsets[2 * i] = before[i];
    offsets[2 * i + 1] = ends[i];
  }
  kernels_->drop_bytes(all, begin, end, tile_.marks.data(), offsets + 1, 2 * count - 1);
  for (size_t i = 0; i < count; ++i) {
    before[i] = offsets[2 * i];
    ends[i] = offsets[2 * i + 1];
  }
}

}  // namespace rowcast
