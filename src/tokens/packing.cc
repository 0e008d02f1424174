#include "tokens/packing.h"

#include <algorithm>

namespace rowcast {
namespace {

// The stretches of one size that are not yet in a row.
using Pile = std::span<const Packing::Stretch>;

uint32_t size_in(Pile pile) { return pile[0].count; }

// Chooses the next pile. `piles` all fit in `room`, and ascend in size. It takes the largest,
// unless that leaves a gap that nothing fits and two smaller stretches leave less.
size_t choose_pile(std::span<const Pile> piles, uint32_t room) {
  size_t chosen = piles.size() - 1;
  uint32_t best = size_in(piles.back());
  if (room - best >= size_in(piles[0])) return chosen;
  for (size_t low = 0, high = chosen; best != room && (low < high || piles[low].size() > 1);) {
    const uint32_t sum = size_in(piles[low]) + size_in(piles[high]);
    if (sum <= room && sum > best) std::tie(chosen, best) = std::pair(high, sum);
    if (low == high) break;
    sum <= room ? ++low : --high;
  }
  return chosen;
}

}  // namespace

Packing::Packing(std::span<const uint32_t> lengths, uint32_t width, bool whole) {
  std::vector<Stretch> short_ones;
  uint32_t room = width;
  for (uint32_t document = 0; document < lengths.size(); ++document) {
    for (uint32_t first = 0; first < lengths[document];) {
      const Stretch next{document, first, std::min(room, lengths[document] - first)};
      first += next.count;
      if (whole && next.count < width) {
        short_ones.push_back(next);
        continue;
      }
      stretches_.push_back(next);
      room -= next.count;
      if (room != 0) continue;
      end_row();
      room = width;
    }
  }
  if (room != width) end_row();
  fit(std::move(short_ones), width);
}

// Packs the short stretches into rows. Each row starts with the largest that is left.
void Packing::fit(std::vector<Stretch> short_ones, uint32_t width) {
  std::ranges::stable_sort(short_ones, {}, &Stretch::count);
  std::vector<Pile> piles;
  for (const Stretch& stretch : short_ones) {
    if (piles.empty() || size_in(piles.back()) != stretch.count) piles.emplace_back(&stretch, 0);
    piles.back() = {piles.back().data(), &stretch + 1};
  }
  for (; !piles.empty(); end_row()) {
    for (uint32_t room = width; !piles.empty() && size_in(piles[0]) <= room;) {
      const std::span fitting(piles.begin(), std::ranges::upper_bound(piles, room, {}, size_in));
      const size_t chosen = room == width ? fitting.size() - 1 : choose_pile(fitting, room);
      Pile& pile = piles[chosen];
      stretches_.push_back(pile[0]);
      room -= size_in(pile);
      pile = pile.subspan(1);
      if (pile.empty()) piles.erase(piles.begin() + static_cast<ptrdiff_t>(chosen));
    }
  }
}

}  // namespace rowcast
