#include "order/share.h"

#include <algorithm>
#include <numeric>

#include "base/interrupts.h"

namespace rowcast {
namespace {

BlockPart whole(const Block& block, uint32_t file) {
  return {block.offset, block.rows, block.line, 0, block.bytes, block.checksum, file, block.rows};
}

// Cuts blocks whose rows start at `row` down to rows [begin, end).
void keep_rows(std::vector<BlockPart>& parts, uint64_t row, uint64_t begin, uint64_t end) {
  size_t kept = 0;
  for (BlockPart part : parts) {
    const uint64_t start = std::exchange(row, row + part.rows);
    const uint64_t from = std::max(start, begin);
    const uint64_t to = std::min(row, end);
    if (from >= to) continue;
    part.skip = from - start;
    part.rows = static_cast<uint32_t>(to - from);
    parts[kept++] = part;
  }
  parts.resize(kept);
}

// Numbers the units in file order.
class Units {
 public:
  Units(const Index& index, uint64_t bytes) : index_(index), bytes_(bytes) {
    std::pair<uint32_t, uint64_t> last_stretch{UINT32_MAX, 0};
    for (const Index::Segment& segment : index.segments) {
      uint64_t first = count_;
      if (!is_seekable(segment)) {
        ++count_;
      } else if (bytes == 0) {
        count_ += segment.blocks();
      } else {
        if (last_stretch == std::pair(segment.file, segment.entry->begin / bytes)) --first;
        for (const Block& block : blocks_.read(segment)) {
          const std::pair stretch(segment.file, block.offset / bytes);
          count_ += std::exchange(last_stretch, stretch) != stretch ? 1 : 0;
        }
      }
      spans_.push_back({first, count_});
    }
  }

  [[nodiscard]] uint64_t count() const { return count_; }

  /// Calls `use(unit, block, file)` for each block of the units in [begin, end), in file order.
  /// `use` returns the least unit that it still wants, and is spared whole segments below that.
  template <class Use>
  void visit(uint64_t begin, uint64_t end, Use use) {
    for (size_t at = std::ranges::upper_bound(spans_, begin, {}, &Span::end) - spans_.begin();
         at < spans_.size() && spans_[at].begin < end && begin < end; ++at) {
      if (spans_[at].end <= begin) continue;
      InterruptCheck::check();
      const Index::Segment& segment = index_.segments[at];
      const std::span<const Block> blocks = blocks_.read(segment);
      const bool seekable = is_seekable(segment);
      uint64_t unit = spans_[at].begin;
      for (size_t i = 0; i < blocks.size(); ++i) {
        const bool starts =
            i != 0 && seekable &&
            (bytes_ == 0 || blocks[i].offset / bytes_ != blocks[i - 1].offset / bytes_);
        unit += starts ? 1 : 0;
        if (unit >= begin && unit < end) begin = use(unit, blocks[i], segment.file);
      }
    }
  }

 private:
  struct Span {
    uint64_t begin;
    uint64_t end;
  };

  [[nodiscard]] bool is_seekable(const Index::Segment& segment) const {
    return index_.files[segment.file].layout->seekable;
  }

  const Index& index_;
  const uint64_t bytes_;
  BlockReader blocks_;
  std::vector<Span> spans_;  ///< The units that each segment has blocks of.
  uint64_t count_ = 0;
};

// A permutation in rounds, each with one item from every stratum of the list. A plain one would now
// and then give a window far more than its share of one end of a sorted file. All strata are
// shuffled, and then all rounds, but each can be worked out alone.
class Deal {
 public:
  static constexpr uint64_t kStrata = 64;

  Deal(uint64_t count, const Random& random) : count_(count), random_(random) {}

  [[nodiscard]] uint64_t rounds() const { return (count_ + kStrata - 1) / kStrata; }
  [[nodiscard]] uint64_t start(uint64_t stratum) const {
    return share_start(count_, stratum, kStrata);
  }
  [[nodiscard]] uint64_t size(uint64_t stratum) const {
    return start(stratum + 1) - start(stratum);
  }

  /// Puts a stratum's items in the order of their rounds.
  template <class T>
  void shuffle_stratum(uint64_t stratum, std::vector<T>& items) const {
    random_.after(draws_before(stratum)).shuffle(std::span(items));
  }

  /// The items of rounds [begin, end).
  [[nodiscard]] std::vector<uint64_t> items(uint64_t begin, uint64_t end) const {
    constexpr uint64_t kNone = UINT64_MAX;
    std::vector<uint64_t> dealt((end - begin) * kStrata, kNone);
    std::vector<uint32_t> order;
    for (uint64_t stratum = 0; stratum < kStrata; ++stratum) {
      InterruptCheck::check();
      order.resize(size(stratum));
      std::iota(order.begin(), order.end(), 0);
      shuffle_stratum(stratum, order);
      const uint64_t first = start(stratum);
      for (uint64_t round = begin; round < std::min<uint64_t>(end, order.size()); ++round)
        dealt[(round - begin) * kStrata + stratum] = first + order[round];
    }
    // Only the last round can lack any.
    std::erase(dealt, kNone);
    Random random = random_.after(draws_before(kStrata) + begin * (kStrata - 1));
    for (size_t at = 0; at < dealt.size(); at += kStrata)
      random.shuffle(std::span(dealt).subspan(at, std::min(kStrata, dealt.size() - at)));
    return dealt;
  }

  [[nodiscard]] Random random_after() const {
    return random_.after(draws_before(kStrata) + count_ - rounds());
  }

 private:
  [[nodiscard]] uint64_t draws_before(uint64_t stratum) const {
    return count_ > kStrata ? start(stratum) - stratum : 0;
  }

  uint64_t count_;
  Random random_;
};

// The rows in all rounds before each, and before the end.
std::vector<uint64_t> rows_before_rounds(Units& units, const Deal& deal) {
  std::vector<uint64_t> before(deal.rounds() + 1);
  std::vector<uint64_t> rows;
  for (uint64_t stratum = 0; stratum < Deal::kStrata; ++stratum) {
    const uint64_t first = deal.start(stratum);
    rows.assign(deal.size(stratum), 0);
    units.visit(first, first + rows.size(), [&](uint64_t unit, const Block& block, uint32_t) {
      rows[unit - first] += block.rows;
      return unit;
    });
    deal.shuffle_stratum(stratum, rows);
    for (size_t round = 0; round < rows.size(); ++round) before[round + 1] += rows[round];
  }
  std::partial_sum(before.begin(), before.end(), before.begin());
  return before;
}

// The blocks of the units, in their order.
std::vector<BlockPart> blocks_of(Units& units, std::vector<uint64_t> chosen) {
  struct Wanted {
    uint64_t unit;
    uint64_t turn;
  };
  std::vector<Wanted> wanted(chosen.size());
  for (size_t turn = 0; turn < chosen.size(); ++turn) wanted[turn] = {chosen[turn], turn};
  std::ranges::sort(wanted, {}, &Wanted::unit);

  std::vector<BlockPart> found;
  found.reserve(chosen.size());
  std::vector<uint64_t>& first_of = chosen;
  std::vector<uint32_t> count_of(chosen.size());
  auto next = wanted.begin();
  units.visit(0, units.count(), [&](uint64_t unit, const Block& block, uint32_t file) {
    while (next != wanted.end() && next->unit < unit) ++next;
    if (next == wanted.end()) return UINT64_MAX;
    if (next->unit == unit) {
      if (count_of[next->turn]++ == 0) first_of[next->turn] = found.size();
      found.push_back(whole(block, file));
    }
    return next->unit;
  });
  std::vector<BlockPart> parts;
  parts.reserve(found.size());
  for (size_t turn = 0; turn < count_of.size(); ++turn)
    std::copy_n(&found[first_of[turn]], count_of[turn], std::back_inserter(parts));
  return parts;
}

}  // namespace

std::vector<BlockPart> share_in_order(const Index& index, uint64_t begin, uint64_t end) {
  std::vector<BlockPart> parts;
  if (begin == end) return parts;
  BlockReader blocks;
  const auto first =
      std::prev(std::ranges::upper_bound(index.segments, begin, {}, &Index::Segment::first_row));
  for (auto segment = first; segment != index.segments.end() && segment->first_row < end;
       ++segment) {
    InterruptCheck::check();
    for (const Block& block : blocks.read(*segment)) parts.push_back(whole(block, segment->file));
  }
  keep_rows(parts, first->first_row, begin, end);
  return parts;
}

std::vector<BlockPart> share_shuffled(const Index& index, uint64_t unit_bytes, uint64_t begin,
                                      uint64_t end, Random& random) {
  Units units(index, unit_bytes);
  const Deal deal(units.count(), random);
  random = deal.random_after();
  if (begin == end) return {};
  uint64_t first_round = 0;
  uint64_t end_round = deal.rounds();
  uint64_t row = 0;
  if (end - begin != index.rows) {
    const std::vector<uint64_t> before = rows_before_rounds(units, deal);
    first_round = std::ranges::upper_bound(before, begin) - before.begin() - 1;
    end_round = std::ranges::lower_bound(before, end) - before.begin();
    row = before[first_round];
  }
  std::vector<BlockPart> parts = blocks_of(units, deal.items(first_round, end_round));
  keep_rows(parts, row, begin, end);
  return parts;
}

}  // namespace rowcast
