#include "order/order.h"

#include <algorithm>
#include <numeric>

#include "base/interrupts.h"

namespace rowcast {
namespace {

// What a row costs in a window beyond its text, so that short rows stay bounded too.
constexpr uint64_t kRowOverhead = 32;

// Cuts windows of equal size, so that the last is as well mixed as the rest, and sorts the parts of
// each into file order.
std::vector<Window> cut_windows(Parts& parts, uint64_t target) {
  const auto weight_of = [](const BlockPart& part) {
    return part.bytes + part.rows * kRowOverhead;
  };
  uint64_t total = 0;
  for (const BlockPart& part : parts) total += weight_of(part);
  const uint64_t even = total / (total / target + 1) + 1;
  std::vector<Window> windows;
  Window window;
  uint64_t weight = 0;
  for (auto first = parts.begin(), part = first; part != parts.end();) {
    weight += weight_of(*part);
    window.rows += part->rows;
    if (++part != parts.end() && weight < even) continue;
    sort_by_place({first, part});
    window.parts = {std::exchange(first, part), part};
    windows.push_back(window);
    window = {.first_row = window.first_row + window.rows};
    weight %= even;
  }
  return windows;
}

// The ranks of one stage whose shares are needed.
struct Ranks {
  uint64_t rows = 0;  ///< The stage's rows, on all of its ranks.
  uint64_t first = 0;
  uint64_t left_before = 0;    ///< The rows that the ranks before `first` left to the next stage.
  std::vector<uint64_t> cuts;  ///< Where each one's share starts, and where the last ends.
};

// A rank's share is made of rows that some ranks of the previous stage left. This traces those
// ranks back to the first stage.
std::vector<Ranks> ranks_needed(std::span<const Stage> stages, uint64_t rank, uint64_t rows) {
  std::vector<Ranks> needed(stages.size());
  for (size_t i = 0; i < stages.size(); ++i)
    needed[i].rows = std::exchange(rows, stages[i].rows_left(rows));
  for (size_t i = stages.size(); i-- != 0;) {
    const Stage& stage = stages[i];
    Ranks& ranks = needed[i];
    uint64_t end = rank + 1;
    ranks.first = rank;
    if (i + 1 != stages.size()) {
      const std::vector<uint64_t>& wanted = needed[i + 1].cuts;
      uint64_t left = 0;
      for (end = ranks.first = 0; left < wanted.back(); ++end) {
        left += stage.rows_left(end, ranks.rows);
        if (left <= wanted.front())
          std::tie(ranks.first, ranks.left_before) = std::pair(end + 1, left);
      }
    }
    for (uint64_t each = ranks.first; each <= end; ++each)
      ranks.cuts.push_back(stage.first_row_of(each, ranks.rows));
  }
  return needed;
}

}  // namespace

Order::Order(std::shared_ptr<const Index> index, Selection selection, OrderRules rules)
    : index_(std::move(index)),
      selection_(std::move(selection)),
      rules_(std::move(rules)),
      units_(*index_, rules_.unit_bytes, rules_.longest_span) {
  const std::vector<Stage>& stages = rules_.stages;
  const std::vector<Ranks> needed = ranks_needed(stages, rules_.rank, selection_.rows());
  bounds_ = stages.back().bounds(rules_.rank, needed.back().rows);
  std::vector<Parts> shares = rules_.shuffle
                                  ? selection_.shuffled(needed[0].cuts, units_, rules_.seed,
                                                        rules_.epoch, rules_.owning_epoch)
                                  : selection_.in_order(needed[0].cuts);
  for (size_t stage = 0; stage + 1 < stages.size(); ++stage) {
    const Ranks& ranks = needed[stage];
    Parts rest;
    for (size_t i = 0; i < shares.size(); ++i) {
      InterruptCheck::check();
      const uint64_t rows = ranks.cuts[i + 1] - ranks.cuts[i];
      add_rest(stage, ranks.first + i, std::move(shares[i]),
               rows - stages[stage].rows_left(ranks.first + i, ranks.rows), rest);
    }
    shares = cut_rows(rest, ranks.left_before, needed[stage + 1].cuts);
    for (size_t i = 0; i < shares.size() && rules_.shuffle; ++i) {
      const auto seeks = [&](const BlockPart& part) { return units_.seeks(part.file); };
      sort_by_place(std::ranges::stable_partition(shares[i], seeks));
      Random random{rules_.seed, rules_.epoch, stage};
      shares[i] = interleave_streams(std::move(shares[i]), units_, random);
    }
  }
  parts_ = std::move(shares[0]);
  windows_ = cut_windows(parts_, rules_.window_bytes);
}

void Order::add_rest(size_t stage, uint64_t rank, Parts share, uint64_t delivered, Parts& rest) {
  const auto add = [&](const Parts& parts) { rest.insert(rest.end(), parts.begin(), parts.end()); };
  if (!rules_.shuffle) return add(cut_rows(share, 0, std::array{delivered, UINT64_MAX})[0]);
  const std::vector<Window> windows = cut_windows(share, rules_.window_bytes);
  for (size_t number = 0; number < windows.size(); ++number) {
    const Window& window = windows[number];
    if (window.first_row + window.rows <= delivered) continue;
    Parts parts(window.parts.begin(), window.parts.end());
    if (window.first_row < delivered) {
      const PooledVector<uint32_t> order = row_order(stage, rank, number, window.rows);
      parts = undelivered(window, std::span(order).first(delivered - window.first_row));
    }
    // Shuffle again: a new rank or window may take only some of these parts, and must not get one
    // end of a sorted file.
    add(dealt_again(std::move(parts), units_, {rules_.seed, rules_.epoch, rank, number, stage, 0}));
  }
}

Parts Order::undelivered(const Window& window, std::span<const uint32_t> delivered) {
  std::vector<bool> is_delivered(window.rows);
  for (const uint32_t row : delivered) is_delivered[row] = true;
  Parts parts;
  std::vector<uint16_t> rows;
  size_t row = 0;
  for (BlockPart part : window.parts) {
    list_rows(part, rows);
    std::vector<uint16_t> left;
    for (const uint16_t own : rows) {
      if (!is_delivered[row++]) left.push_back(own);
    }
    if (left.empty()) continue;
    part.skip = 0;
    part.rows = left.size();
    lists_.push_back(std::move(left));
    part.list = static_cast<uint32_t>(lists_.size());
    parts.push_back(part);
  }
  return parts;
}

void Order::list_rows(const BlockPart& part, std::vector<uint16_t>& rows) const {
  if (part.list != 0) {
    rows = lists_[part.list - 1];
  } else {
    selection_.offer_of(part).list(part, rows);
  }
  rows.erase(rows.begin(), rows.begin() + part.skip);
  rows.resize(part.rows);
}

void Order::list_records(const BlockPart& part, std::vector<uint16_t>& records,
                         std::vector<uint32_t>* group_starts) const {
  list_rows(part, records);
  if (!index_->marking.groups) return;
  const Marks marks = selection_.offer_of(part).marks_of(part);
  for (size_t record : std::exchange(records, {})) {
    const size_t known = records.size();
    do {
      if (marks.has(Marks::kKept, record)) records.push_back(static_cast<uint16_t>(record));
      ++record;
    } while (record < part.records && !marks.has(Marks::kStarts, record));
    if (group_starts != nullptr)
      group_starts->push_back(static_cast<uint32_t>(group_starts->back() + records.size() - known));
  }
}

size_t Order::window_of(uint64_t row) const {
  return std::ranges::upper_bound(windows_, row, {}, &Window::first_row) - windows_.begin() - 1;
}

PooledVector<uint32_t> Order::row_order(size_t window) const {
  return row_order(rules_.stages.size() - 1, rules_.rank, window, windows_[window].rows);
}

PooledVector<uint32_t> Order::row_order(size_t stage, uint64_t rank, size_t window,
                                        uint64_t rows) const {
  PooledVector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  Random random = stage == 0 ? Random{rules_.seed, rules_.epoch, rank, window}
                             : Random{rules_.seed, rules_.epoch, rank, window, stage};
  random.shuffle(std::span(order));
  return order;
}

}  // namespace rowcast
