#include "order/share.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/interrupts.h"

namespace rowcast {
namespace {

struct Wanted {
  uint64_t unit;
  uint64_t turn;
};

// Dealt units are spread evenly, so a counting sort with about one bucket for each leaves the
// insertion sort little to do.
PooledVector<Wanted> in_file_order(std::span<const uint64_t> chosen, uint64_t units) {
  const int shift = std::bit_width(units / (chosen.size() + 1));
  std::vector<uint32_t> ends((units >> shift) + 2);
  for (const uint64_t unit : chosen) ++ends[(unit >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  PooledVector<Wanted> sorted(chosen.size());
  for (size_t turn = 0; turn < chosen.size(); ++turn)
    sorted[ends[chosen[turn] >> shift]++] = {chosen[turn], turn};
  for (size_t next = 1; next < sorted.size(); ++next) {
    for (size_t i = next; i != 0 && sorted[i].unit < sorted[i - 1].unit; --i)
      std::swap(sorted[i], sorted[i - 1]);
  }
  return sorted;
}

}  // namespace

std::vector<Parts> shares_in_order(Offer& offer, std::span<const uint64_t> cuts) {
  Parts parts;
  OfferReader blocks(offer);
  uint64_t passed = 0;
  uint64_t row = 0;
  for (const Index::Segment& segment : offer.segments()) {
    if (row >= cuts.back()) break;
    InterruptCheck::check();
    row += offer.count(segment);
    if (row <= cuts.front()) {
      passed = row;
      continue;
    }
    for (const IndexBlock& block : blocks.read(segment)) parts.push_back(blocks.part_of(block));
  }
  return cut_rows(parts, passed, cuts);
}

Shuffler::Shuffler(const Units& units, Offer& offer)
    : units_(units), offer_(offer), blocks_(offer) {
  const RowSet& rows = offer.set();
  std::pair<uint32_t, uint64_t> last{UINT32_MAX, 0};
  for (const Index::Segment& segment : offer.segments()) {
    uint64_t first = count_;
    const bool is_whole =
        rows.begin() <= segment.first_row && segment.first_row + segment.rows <= rows.end();
    if (is_whole && units.are_blocks(segment.file)) {
      count_ += segment.blocks;
    } else {
      const std::span<const IndexBlock> blocks = blocks_.read(segment);
      if (last == std::pair(segment.file, units.key(segment.file, blocks[0].offset))) --first;
      for (const IndexBlock& block : blocks) {
        const std::pair unit(segment.file, units.key(segment.file, block.offset));
        count_ += std::exchange(last, unit) != unit ? 1 : 0;
      }
    }
    segments_.push_back({&segment, first, count_});
  }
}

uint64_t Shuffler::blocks() const {
  uint64_t count = 0;
  for (const SegmentUnits& range : segments_) count += range.segment->blocks;
  return count;
}

// Calls `use(unit, block)` for each block of the units in [begin, end), in file order. `use`
// returns the lowest unit that it still wants, and segments below that are not read.
template <class Use>
void Shuffler::visit(uint64_t begin, uint64_t end, Use use) {
  for (auto range = std::ranges::upper_bound(segments_, begin, {}, &SegmentUnits::end);
       range != segments_.end() && range->begin < end && begin < end; ++range) {
    if (range->end <= begin) continue;
    InterruptCheck::check();
    const uint32_t file = range->segment->file;
    const std::span<const IndexBlock> blocks = blocks_.read(*range->segment);
    uint64_t unit = range->begin;
    uint64_t key = units_.key(file, blocks[0].offset);
    for (const IndexBlock& block : blocks) {
      const uint64_t own = units_.key(file, block.offset);
      unit += std::exchange(key, own) != own ? 1 : 0;
      if (unit >= end) return;
      if (unit >= begin) begin = use(unit, block);
    }
  }
}

std::vector<uint64_t> Shuffler::rows_before_rounds(const Deal& deal) {
  std::vector<uint64_t> before(deal.rounds() + 1);
  std::vector<uint64_t> rows;
  for (uint64_t stratum = 0; stratum < Deal::kStrata; ++stratum) {
    const uint64_t first = deal.start(stratum);
    rows.assign(deal.size(stratum), 0);
    visit(first, first + rows.size(), [&](uint64_t unit, const IndexBlock& block) {
      rows[unit - first] += blocks_.count(block);
      return unit;
    });
    deal.shuffle_stratum(stratum, rows);
    for (size_t round = 0; round < rows.size(); ++round) before[round + 1] += rows[round];
  }
  std::partial_sum(before.begin(), before.end(), before.begin());
  return before;
}

Parts Shuffler::blocks_of(std::vector<uint64_t> chosen) {
  const PooledVector<Wanted> wanted = in_file_order(chosen, count_);
  Parts found;
  found.reserve(chosen.size());
  std::vector<uint64_t>& first_of = chosen;
  std::vector<uint32_t> count_of(chosen.size());
  auto next = wanted.begin();
  visit(0, count_, [&](uint64_t unit, const IndexBlock& block) {
    while (next != wanted.end() && next->unit < unit) ++next;
    if (next == wanted.end()) return UINT64_MAX;
    if (next->unit == unit) {
      if (count_of[next->turn]++ == 0) first_of[next->turn] = found.size();
      found.push_back(blocks_.part_of(block));
    }
    return next->unit;
  });
  Parts parts;
  parts.reserve(found.size());
  for (size_t turn = 0; turn < count_of.size(); ++turn)
    std::copy_n(&found[first_of[turn]], count_of[turn], std::back_inserter(parts));
  return parts;
}

std::vector<Parts> Shuffler::shares(std::span<const uint64_t> cuts, const Random& random) {
  if (cuts.front() == cuts.back()) return std::vector<Parts>(cuts.size() - 1);
  const Deal deal(count_, random);
  uint64_t first_round = 0;
  uint64_t end_round = deal.rounds();
  uint64_t row = 0;
  if (cuts.back() - cuts.front() != offer_.size()) {
    const std::vector<uint64_t> before = rows_before_rounds(deal);
    first_round = std::ranges::upper_bound(before, cuts.front()) - before.begin() - 1;
    end_round = std::ranges::lower_bound(before, cuts.back()) - before.begin();
    row = before[first_round];
  }
  std::vector<Parts> shares = cut_rows(blocks_of(deal.items(first_round, end_round)), row, cuts);
  for (Parts& share : shares) {
    Random after = deal.random_after();
    share = interleave_streams(std::move(share), units_, after);
  }
  return shares;
}

}  // namespace rowcast
