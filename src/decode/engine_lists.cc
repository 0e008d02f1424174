// Cells that hold several items: lists and pairs.
#include <algorithm>

#include "decode/engine.h"
#include "schema/dtype.h"

namespace rowcast {

Nested Engine::nested(const Group& group, size_t cell) const {
  if (plan_->format() != Format::jsonl) return {};
  return tile_.nested(cell / group.width, plan_->positions[group.fields[0]][cell % group.width]);
}

void Engine::convert_items(const Group& group, Cells items, const Converter::Job& job, char* out) {
  items.lookahead = &lookahead_;
  lookahead_.spread_over(items.count);
  for (const uint32_t item : converter_.convert(items, job, out)) {
    const size_t row =
        (std::ranges::upper_bound(list_ends_, item) - list_ends_.begin()) / group.width;
    if (!job.group.widens) {
      bad_[row] = 1;
    } else if (bad_[row] == 0) {
      add_misfit(group.fields[0], row, items[item]);
    }
  }
  const std::vector<uint64_t>& buckets = job.group.field->buckets;
  if (buckets.size() == 1) to_buckets({reinterpret_cast<uint64_t*>(out), items.count}, buckets);
}

void Engine::convert_lists(const Group& group, const Cells& cells, Converter::Job job) {
  const Field& field = *group.field;
  const ListOptions& list = field.list.value();
  lists_.clear();
  list_ends_.clear();
  for (size_t i = 0; i < cells.count; ++i) {
    if (const Nested found = nested(group, i); found.nesting != kScalar) {
      lists_.append(tile_.found().items, found);
    } else if (!lists_.append(cells.text, cells[i], field, plan_->shape.syntax, kernels_)) {
      bad_[i / group.width] = 1;
    }
    list_ends_.push_back(lists_.count());
  }

  const size_t size = size_of(field.dtype);
  const size_t total = lists_.count();
  if (!list.length) to_->items.resize(plan_->outputs.size());
  char* items = list.length ? reinterpret_cast<char*>(room_for(values_, 2 * total))
                            : to_->items[group.fields[0]].extend(total * size);
  job.list_ends = list_ends_;
  convert_items(group, lists_.items(cells.text), job, items);
  auto* hashes = reinterpret_cast<uint64_t*>(items);

  const auto* pad = list.pad ? std::get_if<std::string>(&*list.pad) : nullptr;
  const std::string_view text_pad = to_->text.copy(pad != nullptr ? *pad : std::string_view());
  const TextView view_pad = TextView::of(text_pad, text_pad.begin());
  const void* padding = group.treatment.makes_views ? &view_pad
                        : is_string(field.dtype)    ? static_cast<const void*>(&text_pad)
                                                    : &group.pad;
  char* out = values_of(group, tile_.rows());
  for (size_t i = 0, start = 0; i < cells.count; start = list_ends_[i++]) {
    const size_t count = list_ends_[i] - start;
    if (field.buckets.size() > 1)
      to_buckets({hashes + start, count}, {&field.buckets[i % group.width], 1});
    if (!list.length) {
      reinterpret_cast<int64_t*>(out)[i] = static_cast<int64_t>(count);
      continue;
    }
    const size_t kept = std::min<size_t>(count, *list.length);
    out = std::copy_n(items + (list.keep_last ? start + count - kept : start) * size, kept * size,
                      out);
    for (size_t at = kept; at < *list.length; ++at, out += size) copy_element(out, padding, size);
  }
}

void Engine::convert_pairs(const Group& group, const Cells& cells, const Converter::Job& job) {
  const Field& field = *group.field;
  const Group& of_values = group.pair_values->group;
  const std::optional<uint32_t> width = pairs_of(field)->width;
  pairs_.clear();
  list_ends_.clear();
  for (size_t row = 0; row < cells.count; ++row) {
    const Nested found = nested(group, row);
    if (found.nesting == kScalar ? pairs_.append(cells.text, cells[row], field, kernels_)
                                 : pairs_.append(cells.text, tile_.found().items, found))
      bad_[row] = 1;
    list_ends_.push_back(pairs_.count());
  }

  const size_t total = pairs_.count();
  const size_t size = size_of(of_values.field->dtype);
  const auto room = [&](std::vector<uint64_t>& scratch, std::vector<GrowingBuffer>& kept,
                        size_t element) {
    if (width) return reinterpret_cast<char*>(room_for(scratch, 2 * total));
    kept.resize(plan_->outputs.size());
    return kept[group.fields[0]].extend(total * element);
  };
  char* const keys = room(keys_, to_->indices, size_of(field.dtype));
  char* const values = room(values_, to_->items, size);
  convert_items(group, pairs_.keys(cells.text), job, keys);
  Tuning& tuning = tunings_[plan_->groups.size() + (&group - plan_->groups.data())];
  convert_items(group, pairs_.values(cells.text), {*plan_, of_values, kernels_, tuning, to_->text},
                values);

  char* const out = values_of(group, tile_.rows());
  std::span<uint64_t> wide(reinterpret_cast<uint64_t*>(keys), total);
  if (width && size_of(field.dtype) < sizeof(uint64_t))
    widen_keys(keys, field.dtype, wide = {room_for(wide_keys_, total), total});
  for (size_t row = 0, start = 0; row < cells.count; start = list_ends_[row++]) {
    const size_t count = list_ends_[row] - start;
    if (!width) {
      reinterpret_cast<int64_t*>(out)[row] = static_cast<int64_t>(count);
    } else if (bad_[row] != 0 || find_misplaced(wide.subspan(start, count), *width)) {
      bad_[row] = 1;
    } else {
      spread_values(wide.subspan(start, count), values + start * size, size, *width,
                    out + row * *width * size);
    }
  }
}

}  // namespace rowcast
