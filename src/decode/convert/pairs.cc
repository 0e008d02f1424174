#include "decode/convert/pairs.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "decode/convert/number_converter.h"
#include "schema/dtype.h"

namespace rowcast {

void PairSplitter::make_room(size_t more) {
  keys_.make_room(count_ + more);
  values_.make_room(count_ + more);
}

bool PairSplitter::append_regular(const char* text, std::string_view cell, char separator,
                                  char assign, const Kernels& kernels) {
  const auto begin = static_cast<uint32_t>(cell.data() - text);
  const auto end = static_cast<uint32_t>(begin + cell.size());
  uint32_t* const key_before = &keys_.before[count_];
  uint32_t* const key_end = &keys_.end[count_];
  uint32_t* const value_end = &values_.end[count_];
  const size_t count =
      kernels.find_byte(text, begin, end, assign, key_end, &values_.before[count_]);
  if (kernels.find_byte(text, begin, end, separator, value_end, key_before + 1) + 1 != count)
    return false;
  key_before[0] = begin - 1;
  value_end[count - 1] = end;
  // The top bit is set if a key or a value is empty, or if the two marks do not alternate.
  uint32_t sizes = 0;
  for (size_t i = 0; i < count; ++i)
    sizes |= (key_end[i] - key_before[i] - 2) | (value_end[i] - key_end[i] - 2);
  if (sizes >> 31 != 0) return false;
  count_ += count;
  return true;
}

std::optional<std::string_view> PairSplitter::append(const char* text, std::string_view cell,
                                                     const Field& field, const Kernels* kernels) {
  const ListOptions& list = field.list.value();
  const char assign = list.pairs.value().assign;
  cell = strip_spaces(cell);
  if (cell.empty() || cell == "\\N") return std::nullopt;
  make_room(cell.size() + 1);
  // Number parsing ignores spaces around a cell, but words need the slow path to strip them.
  const bool is_bare = holds_numbers(field) || std::ranges::none_of(cell, [&](char c) {
                         return c != list.separator && is_space(c);
                       });
  if (kernels != nullptr && is_bare && append_regular(text, cell, list.separator, assign, *kernels))
    return std::nullopt;
  std::optional<std::string_view> broken;
  for (size_t at = 0, end = 0; at <= cell.size(); at = end + 1) {
    end = std::min(cell.find(list.separator, at), cell.size());
    const std::string_view item = strip_spaces(cell.substr(at, end - at));
    if (item.empty()) continue;
    // Split at the last mark, since a key such as a URL may contain one.
    const size_t mark = std::min(item.rfind(assign), item.size());
    if (!broken && (mark == 0 || mark + 1 == item.size())) broken = item;
    keys_.set(count_, text, strip_spaces(item.substr(0, mark)));
    values_.set(count_++, text, item.substr(std::min(mark + 1, item.size())));
  }
  return broken;
}

std::optional<std::string_view> PairSplitter::append(const char* text, const CellList& found,
                                                     Nested nested, bool may_be_blank) {
  make_room(nested.count);
  const Cells items = found.cells(text, nested.first + nested.count);
  const size_t count = nested.count / 2;
  const auto deal_out = [&](const uint32_t* __restrict both, uint32_t* __restrict keys,
                            uint32_t* __restrict values) {
    for (size_t i = 0; i < count; ++i) {
      keys[i] = both[2 * i];
      values[i] = both[2 * i + 1];
    }
  };
  deal_out(items.before + nested.first, &keys_.before[count_], &values_.before[count_]);
  deal_out(items.end + nested.first, &keys_.end[count_], &values_.end[count_]);
  count_ += count;
  for (size_t i = nested.first; may_be_blank && i < items.count; i += 2) {
    if (strip_spaces(items[i + 1]).empty()) return items[i];
  }
  return std::nullopt;
}

void widen_keys(const char* keys, DType dtype, std::span<uint64_t> wide) {
  const size_t size = size_of(dtype);
  const uint64_t most = largest(dtype);
  for (size_t i = 0; i < wide.size(); ++i) {
    uint64_t key = 0;
    copy_element(reinterpret_cast<char*>(&key), keys + i * size, size);
    wide[i] = key <= most ? key : UINT64_MAX;
  }
}

bool has_negative(const char* keys, size_t count, DType dtype) {
  const size_t size = size_of(dtype);
  if (largest(dtype) >> (8 * size - 1) != 0) return false;
  // OR all the keys together, 32 bytes at a time. A key's sign is the top bit of its last byte.
  std::array<uint8_t, 32> all{};
  size_t at = 0;
  for (; at + all.size() <= count * size; at += all.size()) {
    for (size_t i = 0; i < all.size(); ++i) all[i] |= keys[at + i];
  }
  for (size_t i = 0; at + i < count * size; ++i) all[i] |= keys[at + i];
  for (size_t i = size - 1; i < all.size(); i += size) {
    if (all[i] >= 0x80) return true;
  }
  return false;
}

std::optional<size_t> find_misplaced(std::span<const uint64_t> keys, uint32_t width) {
  if (keys.empty() ||
      (std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end() && keys.back() < width))
    return std::nullopt;
  std::vector<bool> is_taken(width);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] >= width || is_taken[keys[i]]) return i;
    is_taken[keys[i]] = true;
  }
  return std::nullopt;
}

void spread_values(std::span<const uint64_t> keys, const char* values, size_t size, uint32_t width,
                   char* row) {
  std::memset(row, 0, width * size);
  for (size_t i = 0; i < keys.size(); ++i)
    copy_element(row + keys[i] * size, values + i * size, size);
}

}  // namespace rowcast
