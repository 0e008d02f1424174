#include "index/row_set.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "index/file_keys.h"

namespace rowcast {
namespace {

constexpr unsigned kGroup = 64;

// The bits of a group that stand for its rows in [from, to), which count from the set's first.
uint64_t bits_between(uint64_t group, uint64_t from, uint64_t to) {
  const auto below = [&](uint64_t row) {
    const uint64_t count = row - std::min(row, group * kGroup);
    return count >= kGroup ? UINT64_MAX : (uint64_t{1} << count) - 1;
  };
  return below(to) & ~below(from);
}

}  // namespace

RowSet::RowSet(uint64_t begin, uint64_t end, std::optional<Split> split,
               std::optional<uint64_t> seed)
    : begin_(begin),
      end_(end),
      split_(split.value_or(Split())),
      seed_(split ? seed : std::nullopt) {
  if (split && !seed) {
    const auto rows = static_cast<double>(end - begin);
    begin_ = begin + std::llround(split->start * rows);
    end_ = begin + std::llround(split->stop * rows);
  }
  size_ = count(begin_, end_);
}

uint64_t RowSet::fingerprint(uint64_t from) const {
  return combined({begin_ - from, end_ - from, is_scattered(), seed_.value_or(0),
                   std::bit_cast<uint64_t>(split_.start), std::bit_cast<uint64_t>(split_.stop)});
}

unsigned RowSet::size_of(uint64_t group) const {
  return static_cast<unsigned>(std::min<uint64_t>(kGroup, end_ - begin_ - group * kGroup));
}

std::pair<unsigned, unsigned> RowSet::stretch_of(uint64_t group) const {
  // Steps of the golden ratio spread the rounding so evenly that the total is within a few rows.
  const uint64_t rounding = (group + *seed_) * 0x9E3779B97F4A7C15 >> 32;
  const auto bound = [&](double fraction) {
    const auto scaled = static_cast<uint64_t>(fraction * 0x1p32);
    return static_cast<unsigned>((scaled * size_of(group) + rounding) >> 32);
  };
  return {bound(split_.start), bound(split_.stop)};
}

uint64_t RowSet::mask_of(uint64_t group) const {
  std::array<uint8_t, kGroup> order;
  std::iota(order.begin(), order.end(), 0);
  Random{*seed_, group}.shuffle(std::span(order).first(size_of(group)));
  const auto [first, last] = stretch_of(group);
  uint64_t mask = 0;
  for (unsigned i = first; i < last; ++i) mask |= uint64_t{1} << order[i];
  return mask;
}

uint64_t RowSet::count(uint64_t from, uint64_t to) const {
  from = std::clamp(from, begin_, end_) - begin_;
  to = std::clamp(to, begin_, end_) - begin_;
  if (!seed_) return to - from;
  uint64_t count = 0;
  for (uint64_t group = from / kGroup; group * kGroup < to; ++group) {
    const uint64_t bits = bits_between(group, from, to);
    const auto [first, last] = stretch_of(group);
    count += bits == UINT64_MAX ? last - first : std::popcount(mask_of(group) & bits);
  }
  return count;
}

void RowSet::list(uint64_t from, uint64_t to, std::vector<uint16_t>& rows) const {
  to = std::min(to, end_);
  if (!seed_) {
    const uint64_t first = std::max(from, begin_);
    rows.resize(to - first);
    return std::iota(rows.begin(), rows.end(), first - from);
  }
  from -= begin_;
  to -= begin_;
  rows.clear();
  for (uint64_t group = from / kGroup; group * kGroup < to; ++group) {
    for (uint64_t mask = mask_of(group) & bits_between(group, from, to); mask != 0;
         mask &= mask - 1)
      rows.push_back(static_cast<uint16_t>(group * kGroup + std::countr_zero(mask) - from));
  }
}

}  // namespace rowcast
