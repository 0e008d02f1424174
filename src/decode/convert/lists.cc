#include "decode/convert/lists.h"

#include "base/text.h"

namespace rowcast {
namespace {

// Whether the cell has list brackets around it. Words may have brackets of their own, as in "[CLS]
// a [SEP]", so for them only the spellings of Python, NumPy and Postgres count.
bool is_bracketed(std::string_view bare, const Field& field, char separator) {
  const bool is_square = bare.starts_with('[') && bare.ends_with(']');
  if (!is_square && !(bare.starts_with('{') && bare.ends_with('}'))) return false;
  if (holds_numbers(field)) return true;

  if (!is_square)
    return separator == ',' && bare.find_first_of("{}", 1) == bare.size() - 1 &&
           bare.find("\":") == std::string_view::npos;
  const bool is_numpy =
      separator == ' ' && std::string_view("'\"]").find(bare[1]) != std::string_view::npos;
  return (separator == ',' || is_numpy) && bare.find_first_of("[]", 1) == bare.size() - 1;
}

// Removes the quotes from an item of Python's ['a', 'b']. Returns false for an item with an escape
// or a quoted comma, which are not supported.
bool unquote(std::string_view& item) {
  if (item.empty() || (item.front() != '\'' && item.front() != '"')) return true;
  if (item.find(item.front(), 1) != item.size() - 1 || item.find('\\') != std::string_view::npos) {
    return false;
  }
  item = item.substr(1, item.size() - 2);
  return true;
}

bool has_empty(const Cells& cells) {
  uint32_t empty = 0;
  for (size_t i = 0; i < cells.count; ++i) empty |= cells.end[i] - cells.before[i] == 1 ? 1 : 0;
  return empty != 0;
}

}  // namespace

bool ListSplitter::covers_item_list(const Items& given, const Rules& rules, uint32_t& list) {
  const auto array = std::ranges::find(given.nested, kArray, &Nested::nesting);
  if (array == given.nested.end()) return false;
  list = array->list;
  size_t* const ends = offsets.data() + 1;
  const Cells cells = lists;
  size_t count = 0;
  bool is_whole = true;
  for (size_t i = 0; i < cells.count; ++i) {
    const Nested& nested = given.nested[i];
    is_whole &=
        nested.nesting == kArray ? nested.list == list && nested.first == count : cells[i].empty();
    ends[i] = count += nested.count;
  }
  return is_whole && count == rules.found[list].count;
}

Items ListSplitter::split(const Items& given, const Rules& rules) {
  lists = given.cells;
  offsets.resize(lists.count + 1);
  malformed.clear();
  if (uint32_t list = 0; covers_item_list(given, rules, list)) {
    const ItemList& found = rules.found[list];
    return {found.cells.cells(lists.text, found.count),
            {found.nested.data(), found.has_lists ? found.count : 0}};
  }
  count_ = 0;
  nested_.clear();
  for (size_t i = 0; i < lists.count; offsets[++i] = count_) {
    if (given.nested.empty() || given.nested[i].nesting == kScalar) {
      if (!(rules.is_innermost ? append_items(lists.text, lists[i], rules)
                               : append_lists(lists.text, lists[i], rules.list.separator)))
        malformed.push_back(i);
      continue;
    }
    const auto [nesting, first, count, list] = given.nested[i];
    const ItemList& found = rules.found[list];
    items_.make_room(count_ + count);
    std::copy_n(&found.cells.before[first], count, &items_.before[count_]);
    std::copy_n(&found.cells.end[first], count, &items_.end[count_]);
    if (found.has_lists) {
      nested_.resize(count_ + count);
      std::copy_n(&found.nested[first], count, nested_.data() + count_);
    }
    count_ += count;
  }
  items_.make_room(count_);
  if (!nested_.empty()) nested_.resize(count_);
  return {items_.cells(lists.text, count_), nested_};
}

// Splits a cell such as `1|2;3` or `[[1, 2], [3]]`. A separator inside an item's own brackets does
// not split.
bool ListSplitter::append_lists(const char* text, std::string_view cell, char separator) {
  const auto step_of = [](char c) {
    return c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
  };
  cell = strip_spaces(cell);
  if (cell.size() >= 2 && step_of(cell.front()) == 1 && step_of(cell.back()) == -1) {
    const std::string_view inside = strip_spaces(cell.substr(1, cell.size() - 2));
    if (inside.empty() || step_of(inside.front()) == 1) cell = inside;
  }
  if (cell.empty() || cell == "\\N") return true;
  int depth = 0;
  for (size_t at = 0, start = 0; at <= cell.size() && depth >= 0; ++at) {
    if (at < cell.size()) depth += step_of(cell[at]);
    if (at < cell.size() && (cell[at] != separator || depth != 0)) continue;
    const std::string_view item = cell.substr(start, at - start);
    start = at + 1;
    if (separator == ' ' && item.empty()) continue;
    items_.make_room(count_ + 1);
    items_.set(count_++, text, item);
  }
  return depth == 0;
}

bool ListSplitter::append_items(const char* text, std::string_view cell, const Rules& rules) {
  const auto& [field, list, is_innermost, syntax, kernels, arrays] = rules;
  const char separator = list.separator;
  const bool numbers = holds_numbers(field);
  const bool trims = list.trim;
  const std::string_view bare = strip_spaces(cell);
  if (bare == "\\N") return true;
  const bool bracketed = is_bracketed(bare, field, separator);
  if (bracketed) cell = bare.substr(1, bare.size() - 2);
  if (bracketed || numbers || trims ? strip_spaces(cell).empty() : cell.empty()) return true;

  const auto begin = static_cast<uint32_t>(cell.data() - text);
  const auto end = static_cast<uint32_t>(begin + cell.size());
  items_.make_room(count_ + cell.size() + 1);
  uint32_t* before = &items_.before[count_];
  uint32_t* ends = &items_.end[count_];
  size_t count = 0;
  if (kernels != nullptr) {
    count = kernels->find_byte(text, begin, end, separator, ends, before + 1);
  } else {
    for (uint32_t at = begin; at < end; ++at) {
      if (text[at] == separator) ends[count++] = at;
    }
    std::copy_n(ends, count, before + 1);
  }
  ends[count++] = end;
  before[0] = begin - 1;

  const Cells found{text, before, ends, count};
  const bool strips = !numbers && (bracketed || syntax.trim || trims);
  if (!strips && (separator != ' ' || !has_empty(found))) {
    count_ += count;
    return true;
  }
  bool valid = true;
  for (size_t i = 0; i < count; ++i) {
    std::string_view item = found[i];
    if (separator == ' ' && item.empty()) continue;
    if (strips) item = strip_spaces(item);
    if (strips && bracketed) valid &= unquote(item);
    items_.set(count_++, text, item);
  }
  return valid;
}

}  // namespace rowcast
