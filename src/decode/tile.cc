#include "decode/tile.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace rowcast {

void Tile::start(const Plan& plan, const Kernels* kernels, uint32_t width) {
  plan_ = &plan;
  kernels_ = kernels;
  width_ = width;
  delimiter_ = plan.shape.syntax.delimiter;
  delimiter_size_ = static_cast<uint32_t>(plan.shape.syntax.delimiter_size());
  size_ = 1;
  row_ends_.clear();
  has_empty_record_ = false;
}

void Tile::add(std::string_view head, std::string_view tail) {
  const size_t size = head.size() + tail.size();
  char* to = room_for(storage_, kPadding + size_ + size + delimiter_size_) + kPadding + size_;
  to = std::ranges::copy(tail, std::ranges::copy(head, to).out).out;
  *to = delimiter_;
  if (delimiter_size_ > 1) std::ranges::copy(plan_->shape.syntax.separator, to);
  size_ += static_cast<uint32_t>(size + delimiter_size_);
  row_ends_.push_back(size_ - delimiter_size_);
  has_empty_record_ |= size == 0;
}

void Tile::fill(std::span<const std::string_view> records, size_t most_bytes) {
  // Measuring first lets the cache misses of scattered records overlap.
  const Grammar grammar = plan_->grammar();
  const std::optional<char> escape = plan_->shape.syntax.escape;
  const uint32_t gap = delimiter_size_;
  row_ends_.resize(records.size());
  uint32_t* const ends = row_ends_.data();
  size_t count = 0;
  size_t size = 1;
  bool has_empty = false;
  for (; count < records.size() && size < most_bytes; ++count) {
    const size_t length = without_line_end(records[count], grammar, escape).size();
    if (length > kLongestRecord) break;
    has_empty |= length == 0;
    size += length + gap;
    ends[count] = static_cast<uint32_t>(size - gap);
  }
  row_ends_.resize(count);
  size_ = static_cast<uint32_t>(size);
  has_empty_record_ = has_empty;

  char* const all = room_for(storage_, kPadding + size) + kPadding;
  const char delimiter = delimiter_;
  for (size_t i = 0, start = 1; i < count; start = ends[i++] + gap) {
    if (ends[i] != start) std::memcpy(all + start, records[i].data(), ends[i] - start);
    all[ends[i]] = delimiter;
  }
  for (size_t i = 0; gap > 1 && i < count; ++i)
    std::ranges::copy(plan_->shape.syntax.separator, all + ends[i]);
}

bool Tile::suits_kernels() const {
  const Syntax& syntax = plan_->shape.syntax;
  // The kernel needs room for an offset a byte, too much for a huge record of few cells.
  const bool huge = size_ > (size_t{4} << 20) + size_t{32} * width_;
  // An escaped space is no padding.
  return kernels_ != nullptr && !huge && !(syntax.escape && syntax.trim) &&
         !is_line_end(delimiter_) && !(syntax.quoting && syntax.quote == delimiter_) &&
         !(has_empty_record_ && plan_->grammar() == Grammar::decode_csv);
}

void Tile::index(std::span<uint8_t> bad_rows) {
  const Syntax& syntax = plan_->shape.syntax;
  had_quotes_ = syntax.quoting;
  in_format_.nested.clear();
  in_format_.met_unsampled = false;
  std::memset(text() + size_, 0, kPadding);
  if (syntax.format != Format::csv) return index_in_format(bad_rows);
  is_utf8_ = plan_->has_utf8_text && kernels_ != nullptr &&
             static_cast<uint8_t>(delimiter_) < 0x80 && is_ascii(syntax.separator) &&
             kernels_->is_utf8(text(), size_);
  const bool vectored = suits_kernels();
  if (vectored) {
    room_for(delimiters_, size_);
    room_for(doubled_, size_ / 64);
  }
  if (vectored && syntax.is_usual() && !plan_->schema->open_ended && index_all_rows()) return;

  unwrapped_.make_room(rows() * width_);
  all_ = unwrapped_.cells(text(), rows() * width_);
  if (vectored && !syntax.is_usual() && index_dialect(0, rows())) return;
  const bool is_usual = syntax.is_usual() && !syntax.uneven;
  for (size_t row = 0; row < rows(); ++row) {
    if ((vectored && (is_usual ? index_row(row) : index_dialect(row, row + 1))) || split_row(row))
      continue;
    bad_rows[row] = 1;
    blank(row, 0);
  }
}

void Tile::index_in_format(std::span<uint8_t> bad_rows) {
  FoundCells& found = in_format_;
  const size_t count = rows() * width_;
  const auto clear = [&](size_t first, size_t cells) {
    std::fill_n(&found.cells.before[first], cells, 0);
    std::fill_n(&found.cells.end[first], cells, 1);
  };
  found.cells.make_room(count);
  clear(0, count);
  found.met_unsampled = false;
  const bool is_json = plan_->format() == Format::jsonl;
  if (is_json) {
    found.nested.assign(count, {});
    // An item takes two bytes at least.
    found.items.resize(1);
    found.items[0].cells.make_room(size_ / 2);
    found.items[0].count = 0;
  }
  const bool is_all_utf8 = is_json && kernels_ != nullptr && kernels_->is_utf8(text(), size_);
  is_utf8_ = is_json;
  for (size_t row = 0; row < rows(); ++row) {
    const RecordSearch search{*plan_,         kernels_,     text(), row_start(row),
                              row_ends_[row], row * width_, found};
    if (is_json && !is_all_utf8 &&
        !rowcast::is_utf8({text() + search.begin, text() + search.end})) {
      found.fault = {search.begin, "not UTF-8", "UTF-8 (set encoding= to the file's)"};
    } else if (is_json ? find_json_cells(search) : find_libsvm_cells(search)) {
      continue;
    }
    bad_rows[row] = 1;
    clear(row * width_, width_);
    if (is_json) std::fill_n(&found.nested[row * width_], width_, Nested());
  }
  all_ = found.cells.cells(text(), count);
}

void Tile::blank(size_t row, size_t column) {
  std::fill_n(&unwrapped_.before[row * width_ + column], width_ - column, 0);
  std::fill_n(&unwrapped_.end[row * width_ + column], width_ - column, 1);
}

bool Tile::index_all_rows() {
  const Syntax& syntax = plan_->shape.syntax;
  uint32_t* ends = delimiters_.data() + 1;
  ends[-1] = 0;
  const DelimiterScan scan =
      kernels_->find_delimiters(text(), 1, size_, syntax, is_tensorflow(plan_->grammar()),
                                rows() * width_, ends, doubled_.data());
  if (scan.irregular || scan.count != rows() * width_) return false;
  for (size_t row = 0; row < rows(); ++row) {
    if (ends[(row + 1) * width_ - 1] != row_ends_[row]) return false;
  }
  if (scan.escaped) kernels_->drop_bytes(text(), 1, size_, doubled_.data(), ends, scan.count);
  had_quotes_ = scan.quoted;
  all_ = {text(), ends - 1, ends, scan.count};
  if (scan.quoted || syntax.trim) {
    unwrapped_.make_room(scan.count);
    unwrap(ends - 1, scan.count, scan.quoted, 0);
    all_ = unwrapped_.cells(text(), scan.count);
  }
  return true;
}

bool Tile::index_row(size_t row) {
  delimiters_[0] = row_start(row) - 1;
  const DelimiterScan scan = kernels_->find_delimiters(
      text(), row_start(row), row_ends_[row] + 1, plan_->shape.syntax,
      is_tensorflow(plan_->grammar()), width_, delimiters_.data() + 1, doubled_.data());
  if (scan.irregular || !plan_->allows_width(scan.count, width_)) return false;
  if (scan.escaped) {
    kernels_->drop_bytes(text(), row_start(row), row_ends_[row] + 1, doubled_.data(),
                         delimiters_.data() + 1, width_);
  }
  unwrap(delimiters_.data(), width_, scan.quoted, row * width_);
  return true;
}

bool Tile::split_row(size_t row) {
  const uint32_t start = row_start(row);
  const std::string_view record(text() + start, row_ends_[row] - start);
  const Syntax& syntax = plan_->shape.syntax;
  const size_t count = split_record(record, syntax, plan_->grammar(), width_,
                                    plan_->reads_whole_record(), raw_cells_);
  if (!plan_->allows_width(count, width_) || raw_cells_.back().fault != QuoteFault::none)
    return false;
  blank(row, raw_cells_.size());
  for (size_t i = 0; i < raw_cells_.size(); ++i) {
    const RawCell& cell = raw_cells_[i];
    char* begin = text() + start + cell.begin;
    size_t size = cell.end - cell.begin;
    if (cell.escaped) size = unescape(begin, size, syntax, cell.quoted);
    unwrapped_.set(row * width_ + i, text(), {begin, size});
  }
  return true;
}

void Tile::unwrap(const uint32_t* delimiters, size_t count, bool any_quoted, size_t first) {
  const Syntax syntax = plan_->shape.syntax;
  char* const all = text();
  uint32_t* before = unwrapped_.before.data() + first;
  uint32_t* end = unwrapped_.end.data() + first;
  if (any_quoted) {
    for (size_t i = 0; i < count; ++i) {
      const uint32_t quoted = all[delimiters[i] + 1] == syntax.quote ? 1 : 0;
      before[i] = delimiters[i] + quoted;
      end[i] = delimiters[i + 1] - quoted;
    }
  } else {
    std::copy_n(delimiters, count, before);
    std::copy_n(delimiters + 1, count, end);
  }
  if (!syntax.trim) return;
  // The delimiter is never padding, so it stops the first loop.
  const char space = syntax.is_padding(' ') ? ' ' : '\t';
  const char tab = syntax.is_padding('\t') ? '\t' : ' ';
  const auto is_padding = [=](char c) { return (int{c == space} | int{c == tab}) != 0; };
  for (size_t i = 0; i < count; ++i) {
    uint32_t start = before[i] + 1;
    if (start != delimiters[i] + 1) continue;
    while (is_padding(all[start])) ++start;
    before[i] = start - 1;
    while (is_padding(all[end[i] - 1]) && end[i] > start) --end[i];
  }
}

Cells Tile::select(std::span<const Run> runs, uint32_t count) {
  if (runs.size() == 1 && count == width_) return all_;
  selected_.make_room(rows() * count);
  if (count == 1) {
    uint32_t* const before = selected_.before.data();
    uint32_t* const end = selected_.end.data();
    const Cells all = all_;
    for (size_t row = 0, at = runs[0].first, step = width_; at < all.count; ++row, at += step)
      std::tie(before[row], end[row]) = std::pair(all.before[at], all.end[at]);
    return selected_.cells(text(), rows());
  }
  const auto copy = [&](const uint32_t* from, uint32_t* to) {
    if (kernels_ != nullptr && (runs.size() < 4 || count >= 8 * runs.size())) {
      for (const Run& run : runs) {
        kernels_->copy_offsets(from + run.first, rows(), width_, run.count, to, count);
        to += run.count;
      }
      return;
    }
    for (size_t row = 0; row < rows(); ++row, from += width_) {
      for (const Run& run : runs) {
        *to++ = from[run.first];
        for (uint32_t i = 1; i < run.count; ++i) *to++ = from[run.first + i];
      }
    }
  };
  copy(all_.before, selected_.before.data());
  copy(all_.end, selected_.end.data());
  return selected_.cells(text(), rows() * count);
}

}  // namespace rowcast
