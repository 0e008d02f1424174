// The part of Engine that converts cells with several items: lists and pairs.
#include <algorithm>

#include "decode/convert/list_writer.h"
#include "decode/engine.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

Problem misplaced_index(std::string_view key, bool is_past_width, uint32_t width) {
  if (is_past_width) {
    return {"index past the width",
            concat("expected an index from 0 to ", width - 1, ", found ", shown(key),
                   "; indices are taken as written, so raise width="),
            std::string(key)};
  }
  return {"repeated index",
          concat("expected each index once in a dense row, found ", shown(key),
                 " at an index that is taken; leave out width= to keep both"),
          std::string(key)};
}

}  // namespace

std::span<const Nested> Engine::nested_of(const Group& group) {
  const std::vector<Nested>& all = tile_.found.nested;
  nested_.clear();
  for (size_t first = 0; first < all.size(); first += tile_.width) {
    for (const uint32_t column : plan_->positions[group.fields[0]])
      nested_.push_back(column != kOutside ? all[first + column] : Nested());
  }
  return nested_;
}

template <class Locate>
void Engine::convert_items(const Group& group, Cells items, Conversion with, char* out,
                           Locate locate) {
  items.lookahead = &lookahead_;
  lookahead_.spread_over(items.count);
  with.list_ends = list_ends_;
  convert(items, with, out);
  for (const uint32_t item : failed_) {
    const size_t cell = std::ranges::upper_bound(list_ends_, item) - list_ends_.begin();
    if (with.group.widens && widens_for(group, cell, items[item])) continue;
    reject(group, cell, [&] {
      Problem problem = explain_cell(items[item], with);
      problem.detail = locate(cell, item, problem);
      return problem;
    });
  }
}

Cells Engine::split_lists(const Group& group, const Cells& cells) {
  const size_t depths = group.lists.size();
  if (lists_.size() < depths) lists_.resize(depths);
  Items items{cells, nested_of(group)};
  for (size_t depth = 0; depth < depths; ++depth) {
    ListSplitter& splitter = lists_[depth];
    const Items lists = std::exchange(
        items, splitter.split(items, {*group.field, *group.lists[depth], depth + 1 == depths,
                                      plan_->shape.syntax, kernels_, tile_.found.items}));
    for (const size_t list : splitter.malformed) {
      const size_t cell =
          depth == 0 ? list : std::ranges::upper_bound(list_ends_, list) - list_ends_.begin();
      reject(group, cell, [&] {
        return Problem{
            "bad list",
            concat(depth + 1 == depths
                       ? "expected list items with no comma or escape inside their quotes"
                       : "expected lists whose brackets are balanced",
                   ", found ", shown(lists.cells[list]), "; write the list with another separator"),
            std::string(lists.cells[list])};
      });
    }
    const std::span<const size_t> offsets = splitter.offsets;
    if (depth == 0) list_ends_.assign(offsets.begin() + 1, offsets.end());
    for (size_t i = 0; depth != 0 && i < cells.count; ++i) list_ends_[i] = offsets[list_ends_[i]];
  }
  return items.cells;
}

void Engine::convert_lists(const Group& group, const Cells& cells, Conversion with) {
  const Cells items = split_lists(group, cells);
  ListWriter writer(group, (*plan_->outputs)[group.fields[0]],
                    std::span(lists_).first(group.lists.size()), *to_, row_);
  char* const values = writer.room_for_items(values_);
  convert_items(group, items, with, values, [&](size_t cell, size_t item, const Problem& problem) {
    return concat("item ", item - (cell == 0 ? 0 : list_ends_[cell - 1]), " of the list ",
                  shown(cells[cell]), ": ", problem.detail);
  });
  writer.write(group.treatment.has_nulls ? find_nulls(items, with) : std::span<const uint64_t>());
}

void Engine::convert_pairs(const Group& group, const Cells& cells, const Conversion& with) {
  const Field& field = *group.field;
  const PairOptions& options = *pairs_of(field);
  const std::optional<uint32_t> width = options.width;
  const std::span<const Nested> nested = nested_of(group);
  pairs_.clear();
  list_ends_.clear();
  for (size_t row = 0; row < cells.count; ++row) {
    const std::optional<std::string_view> broken =
        nested.empty() || nested[row].nesting == kScalar
            ? pairs_.append(cells.text, cells[row], field, kernels_)
            : pairs_.append(cells.text, tile_.found.items[nested[row].list].cells, nested[row],
                            plan_->paths != nullptr);
    list_ends_.push_back(pairs_.count());
    if (!broken) continue;
    reject(group, row, [&] {
      return Problem{"broken pair",
                     concat("expected key", options.assign, "value, found ", shown(*broken),
                            "; write both, with no space between"),
                     std::string(*broken)};
    });
  }

  const size_t total = pairs_.count();
  const size_t size = size_of(options.dtype);
  const auto room = [&](std::vector<uint64_t>& scratch, size_t depth, size_t element) {
    return width ? reinterpret_cast<char*>(room_for(scratch, 2 * total))
                 : to_->level(group.fields[0], depth).extend(total, element);
  };
  char* const keys = room(keys_, 2, size_of(field.dtype));
  char* const values = room(values_, 1, size);
  const Cells key_cells = pairs_.keys(cells.text);
  const Cells value_cells = pairs_.values(cells.text);
  const auto in_pair = [&](bool is_key) {
    return [&, is_key](size_t /*row*/, size_t i, const Problem& problem) {
      return concat("pair ", i, ' ', shown(concat(key_cells[i], options.assign, value_cells[i])),
                    is_key ? ", its key: " : ", its value: ",
                    is_key || problem.cause != "not a number"
                        ? problem.detail
                        : concat("expected ", name_of(options.dtype), ", found ",
                                 shown(value_cells[i]), "; write nan, or leave the pair out"));
    };
  };
  convert_items(group, key_cells, with, keys, in_pair(true));
  const size_t key_size = size_of(field.dtype);
  const bool has_negative_keys = plan_->format().has_unsigned_keys && holds_numbers(field) &&
                                 !width && has_negative(keys, total, field.dtype);
  for (size_t i = 0; has_negative_keys && i < total; ++i) {
    if (!has_negative(keys + i * key_size, 1, field.dtype)) continue;
    reject(group, std::ranges::upper_bound(list_ends_, i) - list_ends_.begin(), [&] {
      return Problem{"negative index",
                     concat("expected an index of 0 or more, found ", shown(key_cells[i]),
                            "; fix the line, or read such keys with Hash"),
                     std::string(key_cells[i])};
    });
  }
  Tuning& tuning = tunings_[plan_->groups.size() + (&group - plan_->groups.data())];
  convert_items(group, value_cells,
                {*plan_, group.pair_values->group, kernels_, tuning, scratch_, failed_}, values,
                in_pair(false));

  char* const out = values_of(group, tile_.rows());
  std::span<uint64_t> wide(reinterpret_cast<uint64_t*>(keys), total);
  if (width && size_of(field.dtype) < sizeof(uint64_t))
    widen_keys(keys, field.dtype, wide = {room_for(wide_keys_, total), total});
  for (size_t row = 0, start = 0; row < cells.count; start = list_ends_[row++]) {
    const size_t count = list_ends_[row] - start;
    if (!width) {
      reinterpret_cast<int64_t*>(out)[row] = static_cast<int64_t>(count);
    } else if (const auto at = find_misplaced(wide.subspan(start, count), *width)) {
      reject(group, row, [&] {
        return misplaced_index(key_cells[start + *at], wide[start + *at] >= *width, *width);
      });
    } else {
      spread_values(wide.subspan(start, count), values + start * size, size, *width,
                    out + row * *width * size);
    }
  }
}

}  // namespace rowcast
