#include "format/csv/cells.h"

#include <algorithm>

#include "base/text.h"
#include "column/column.h"

namespace rowcast {

bool CsvCells::suits_kernels() const {
  // The kernel needs room for one offset per byte, too much for a huge record with few cells.
  const bool huge = tile_.size > (size_t{4} << 20) + size_t{32} * width_;
  // The kernels cannot trim with escapes, since an escaped space is not padding.
  return kernels_ != nullptr && !huge && !(syntax_.escape && syntax_.trim) &&
         !is_line_end(syntax_.delimiter) &&
         !(syntax_.quoting && syntax_.quote == syntax_.delimiter) &&
         !(tile_.has_empty_record && plan_.grammar() == Grammar::decode_csv);
}

void CsvCells::index(std::span<uint8_t> bad_rows) {
  tile_.found.is_utf8 = plan_.has_utf8_text && kernels_ != nullptr &&
                        static_cast<uint8_t>(syntax_.delimiter) < 0x80 &&
                        is_ascii(syntax_.separator) && kernels_->is_utf8(text_, tile_.size);
  const bool vectored = suits_kernels();
  if (vectored) {
    room_for(tile_.offsets, tile_.size);
    room_for(tile_.marks, tile_.size / 64);
  }
  if (vectored && syntax_.is_usual() && !plan_.schema->open_ended && index_all_rows()) return;

  tile_.list_cells();
  if (vectored && !syntax_.is_usual() && index_dialect(0, tile_.rows())) return;
  const bool is_usual = syntax_.is_usual() && !syntax_.uneven;
  for (size_t row = 0; row < tile_.rows(); ++row) {
    if ((vectored && (is_usual ? index_row(row) : index_dialect(row, row + 1))) || split_row(row))
      continue;
    bad_rows[row] = 1;
    tile_.blank(row * width_, width_);
  }
}

bool CsvCells::index_all_rows() {
  uint32_t* ends = tile_.offsets.data() + 1;
  ends[-1] = 0;
  // With a digit run taken out, the tile's columns are not the plan's.
  if (!plan_.few_delimiters.empty() && width_ == plan_.shape.width &&
      kernels_->find_some_delimiters(text_, tile_.row_ends, width_, syntax_, plan_.few_delimiters,
                                     ends)) {
    tile_.found.had_quotes = false;
    tile_.found.all = {text_, ends - 1, ends, tile_.rows() * width_};
    return true;
  }
  const DelimiterScan scan =
      kernels_->find_delimiters(text_, 1, tile_.size, syntax_, is_tensorflow(plan_.grammar()),
                                tile_.rows() * width_, ends, tile_.marks.data());
  if (scan.irregular || scan.count != tile_.rows() * width_) return false;
  for (size_t row = 0; row < tile_.rows(); ++row) {
    if (ends[(row + 1) * width_ - 1] != tile_.row_ends[row]) return false;
  }
  const std::span marks(tile_.marks.data(), scan.escaped ? (tile_.size + 62) / 64 : 0);
  // If few cells have escapes, unescaping just those is quicker than compacting all of the text.
  const bool has_few = (marks.size() - std::ranges::count(marks, 0)) * 8 <= marks.size();
  if (!has_few) kernels_->drop_bytes(text_, 1, tile_.size, marks.data(), ends, scan.count);
  tile_.found.had_quotes = scan.quoted;
  tile_.found.all = {text_, ends - 1, ends, scan.count};
  if (scan.quoted || syntax_.trim) {
    tile_.list_cells();
    unwrap(ends - 1, scan.count, scan.quoted, 0);
  }
  if (has_few) unescape_marked({ends, scan.count}, marks);
  return true;
}

void CsvCells::unescape_marked(std::span<const uint32_t> ends, std::span<const uint64_t> marks) {
  CellList& cells = tile_.found.cells;
  auto next = ends.begin();
  for_each_bit(marks, [&](size_t mark) {
    if (next != ends.begin() && next[-1] > mark + 1) return;
    next = std::upper_bound(next, ends.end(), mark + 1);
    const size_t cell = next++ - ends.begin();
    const uint32_t start = cells.before[cell] + 1;
    cells.end[cell] = start + unescape(text_ + start, cells.end[cell] - start, syntax_, true);
  });
}

bool CsvCells::index_row(size_t row) {
  tile_.offsets[0] = tile_.row_start(row) - 1;
  const DelimiterScan scan = kernels_->find_delimiters(
      text_, tile_.row_start(row), tile_.row_ends[row] + 1, syntax_, is_tensorflow(plan_.grammar()),
      width_, tile_.offsets.data() + 1, tile_.marks.data());
  if (scan.irregular || !plan_.allows_width(scan.count, width_)) return false;
  if (scan.escaped) {
    kernels_->drop_bytes(text_, tile_.row_start(row), tile_.row_ends[row] + 1, tile_.marks.data(),
                         tile_.offsets.data() + 1, width_);
  }
  unwrap(tile_.offsets.data(), width_, scan.quoted, row * width_);
  return true;
}

bool CsvCells::split_row(size_t row) {
  const uint32_t start = tile_.row_start(row);
  const std::string_view record(text_ + start, tile_.row_ends[row] - start);
  const size_t count = split_record(record, syntax_, plan_.grammar(), width_,
                                    plan_.reads_whole_record(), tile_.raw_cells);
  if (!plan_.allows_width(count, width_) || tile_.raw_cells.back().fault != QuoteFault::none)
    return false;
  blank_from(row, tile_.raw_cells.size());
  for (size_t i = 0; i < tile_.raw_cells.size(); ++i) {
    const RawCell& cell = tile_.raw_cells[i];
    char* begin = text_ + start + cell.begin;
    size_t size = cell.end - cell.begin;
    if (cell.escaped) size = unescape(begin, size, syntax_, cell.quoted);
    tile_.found.cells.set(row * width_ + i, text_, {begin, size});
  }
  return true;
}

void CsvCells::unwrap(const uint32_t* delimiters, size_t count, bool any_quoted, size_t first) {
  const char* const all = text_;
  const char quote = syntax_.quote;
  uint32_t* before = tile_.found.cells.before.data() + first;
  uint32_t* end = tile_.found.cells.end.data() + first;
  if (any_quoted) {
    for (size_t i = 0; i < count; ++i) {
      const uint32_t quoted = all[delimiters[i] + 1] == quote ? 1 : 0;
      before[i] = delimiters[i] + quoted;
      end[i] = delimiters[i + 1] - quoted;
    }
  } else {
    std::copy_n(delimiters, count, before);
    std::copy_n(delimiters + 1, count, end);
  }
  if (!syntax_.trim) return;
  // The delimiter is never padding, so it stops the first loop.
  const char space = syntax_.is_padding(' ') ? ' ' : '\t';
  const char tab = syntax_.is_padding('\t') ? '\t' : ' ';
  const auto is_padding = [=](char c) { return (int{c == space} | int{c == tab}) != 0; };
  for (size_t i = 0; i < count; ++i) {
    uint32_t start = before[i] + 1;
    if (start != delimiters[i] + 1) continue;
    while (is_padding(all[start])) ++start;
    before[i] = start - 1;
    while (is_padding(all[end[i] - 1]) && end[i] > start) --end[i];
  }
}

}  // namespace rowcast
