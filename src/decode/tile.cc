#include "decode/tile.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace rowcast {

void Tile::start(const Plan& for_plan, const Kernels* with_kernels, uint32_t cells_in_row) {
  std::tie(plan, kernels, width) = std::tuple(&for_plan, with_kernels, cells_in_row);
  delimiter_size = static_cast<uint32_t>(plan->shape.syntax.delimiter_size());
  size = 1;
  row_ends.clear();
  has_empty_record = false;
}

void Tile::add(std::string_view head, std::string_view tail) {
  const size_t bytes = head.size() + tail.size();
  char* to = room_for(storage, kPadding + size + bytes + delimiter_size) + kPadding + size;
  to = std::ranges::copy(tail, std::ranges::copy(head, to).out).out;
  *to = plan->shape.syntax.delimiter;
  if (delimiter_size > 1) std::ranges::copy(plan->shape.syntax.separator, to);
  size += static_cast<uint32_t>(bytes + delimiter_size);
  row_ends.push_back(size - delimiter_size);
  has_empty_record |= bytes == 0;
}

void Tile::fill(std::span<const std::string_view> records, size_t most_bytes) {
  // Measuring first lets the cache misses of scattered records overlap.
  const Grammar grammar = plan->grammar();
  const std::optional<char> escape = plan->shape.syntax.escape;
  const uint32_t gap = delimiter_size;
  row_ends.resize(records.size());
  uint32_t* const ends = row_ends.data();
  size_t count = 0;
  size_t bytes = 1;
  bool has_empty = false;
  // Consecutive lines of a file already have the tile's layout, so one copy takes them all.
  bool are_adjacent = true;
  const auto origin = reinterpret_cast<uintptr_t>(records[0].data()) - 1;
  for (; count < records.size() && bytes < most_bytes; ++count) {
    const size_t length = without_line_end(records[count], grammar, escape).size();
    if (length > kLongestRecord) break;
    has_empty |= length == 0;
    are_adjacent &= reinterpret_cast<uintptr_t>(records[count].data()) == origin + bytes;
    bytes += length + gap;
    ends[count] = static_cast<uint32_t>(bytes - gap);
  }
  row_ends.resize(count);
  size = static_cast<uint32_t>(bytes);
  has_empty_record = has_empty;

  char* const all = room_for(storage, kPadding + bytes) + kPadding;
  const char delimiter = plan->shape.syntax.delimiter;
  if (are_adjacent && bytes > 1 + gap) std::memcpy(all + 1, records[0].data(), bytes - 1 - gap);
  for (size_t i = 0, start = 1; i < count; start = ends[i++] + gap) {
    if (!are_adjacent && ends[i] != start)
      std::memcpy(all + start, records[i].data(), ends[i] - start);
    all[ends[i]] = delimiter;
  }
  for (size_t i = 0; gap > 1 && i < count; ++i)
    std::ranges::copy(plan->shape.syntax.separator, all + ends[i]);
}

void Tile::index(std::span<uint8_t> bad_rows) {
  std::memset(text() + size, 0, kPadding);
  found.had_quotes = plan->shape.syntax.quoting;
  found.is_utf8 = found.met_unsampled = false;
  found.nested.clear();
  plan->format().find_cells(*this, bad_rows);
}

void Tile::list_cells() {
  found.cells.make_room(rows() * width);
  found.all = found.cells.cells(text(), rows() * width);
}

void Tile::blank(size_t first, size_t count) {
  std::fill_n(&found.cells.before[first], count, 0);
  std::fill_n(&found.cells.end[first], count, 1);
}

bool Tile::load_one(const Plan& for_plan, std::string_view record) {
  start(for_plan, active_kernels(), for_plan.tile_width());
  add(record);
  uint8_t is_bad = 0;
  index({&is_bad, 1});
  return is_bad == 0;
}

Cells Tile::select_with_gaps(std::span<const Run> runs, uint32_t count) {
  selected.make_room(rows() * count);
  uint32_t* before = selected.before.data();
  uint32_t* end = selected.end.data();
  for (size_t first = 0; first < rows() * width; first += width) {
    for (const Run& run : runs) {
      if (run.first == kOutside) {
        std::tie(*before++, *end++) = std::pair(0, 1);
      } else {
        before = std::copy_n(found.all.before + first + run.first, run.count, before);
        end = std::copy_n(found.all.end + first + run.first, run.count, end);
      }
    }
  }
  return selected.cells(text(), rows() * count);
}

Cells Tile::select(std::span<const Run> runs, uint32_t count) {
  if (plan->has_outside_columns && std::ranges::count(runs, kOutside, &Run::first) != 0)
    return select_with_gaps(runs, count);
  if (runs.size() == 1 && count == width) return found.all;
  selected.make_room(rows() * count);
  if (count == 1) {
    uint32_t* const before = selected.before.data();
    uint32_t* const end = selected.end.data();
    const Cells all = found.all;
    for (size_t row = 0, at = runs[0].first, step = width; at < all.count; ++row, at += step)
      std::tie(before[row], end[row]) = std::pair(all.before[at], all.end[at]);
    return selected.cells(text(), rows());
  }
  const auto copy = [&](const uint32_t* from, uint32_t* to) {
    if (kernels != nullptr && (runs.size() < 4 || count >= 8 * runs.size())) {
      for (const Run& run : runs) {
        kernels->copy_offsets(from + run.first, rows(), width, run.count, to, count);
        to += run.count;
      }
      return;
    }
    for (size_t row = 0; row < rows(); ++row, from += width) {
      for (const Run& run : runs) {
        *to++ = from[run.first];
        for (uint32_t i = 1; i < run.count; ++i) *to++ = from[run.first + i];
      }
    }
  };
  copy(found.all.before, selected.before.data());
  copy(found.all.end, selected.end.data());
  return selected.cells(text(), rows() * count);
}

}  // namespace rowcast
