#include "order/selection.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/shares.h"
#include "base/text.h"
#include "order/share.h"

namespace rowcast {
namespace {

// A *lap* is one repeat of a source in a mix. A plan lists the source's blocks once for each lap.
constexpr uint64_t kMostRepeatedBlocks = 4'000'000;
constexpr uint64_t kLapsAlwaysAllowed = 64;

// Each source's parts stay in their order, and all advance at the same pace.
Parts interleave_sources(std::span<const Parts> sources) {
  struct Placed {
    double place;
    const BlockPart* part;
  };
  std::vector<Placed> placed;
  for (const Parts& parts : sources) {
    uint64_t total = 0;
    for (const BlockPart& part : parts) total += 2 * uint64_t{part.rows};
    uint64_t row = 0;
    for (const BlockPart& part : parts) {
      placed.push_back(
          {static_cast<double>(2 * row + part.rows) / static_cast<double>(total), &part});
      row += part.rows;
    }
  }
  std::ranges::stable_sort(placed, {}, &Placed::place);
  Parts mixed(placed.size());
  std::ranges::transform(placed, mixed.begin(), [](const Placed& one) { return *one.part; });
  return mixed;
}

}  // namespace

Selection::Selection(const Index& index, const ReadOptions& options, const Mixture& mixture,
                     uint64_t epoch)
    : index_(index), is_mix_(!mixture.sources.empty()) {
  size_t listed = 0;
  for (const Mixture::Source& source : mixture.sources)
    listed += std::min(source.files, index.files.size() + 1);
  if (is_mix_ && listed != index.files.size())
    throw std::invalid_argument("the sources of the mix do not add up to its files");
  const std::vector<Mixture::Source> whole = {{index.files.size(), 1}};
  double shares = 0;
  size_t file = 0;
  for (const auto& [files, share] : is_mix_ ? mixture.sources : whole) {
    Offer offer(index, index.split_of(file, file + files, options), options, epoch);
    const uint64_t rows = offer.size();
    if (is_mix_ && share > 0 && rows == 0) {
      const RowChoice& choice = options.choice;
      const bool chooses = !choice.filters.empty() || choice.limit || !choice.sample.empty();
      throw std::invalid_argument(concat("a source of the mix has a share and no rows",
                                         options.split ? " in this split" : "",
                                         chooses ? " that are chosen: " : ": ",
                                         files != 0 ? printable(index.files[file].layout->name)
                                                    : "the filters rule out all of its files"));
    }
    sources_.push_back({file += files, std::move(offer), rows});
    rows_ += rows;
    shares += share;
  }
  if (!is_mix_) return;
  rows_ = mixture.rows.value_or(rows_);
  double before = 0;
  uint64_t given = 0;
  for (size_t i = 0; i < sources_.size(); ++i) {
    before += mixture.sources[i].share;
    sources_[i].drawn = std::llround(before / shares * static_cast<double>(rows_)) - given;
    given += sources_[i].drawn;
  }
}

const Offer& Selection::offer_of(const BlockPart& part) const {
  return std::ranges::upper_bound(sources_, part.file, {}, &DrawnSource::end_file)->offer;
}

std::vector<Parts> Selection::in_order(std::span<const uint64_t> cuts) {
  return shares_in_order(sources_[0].offer, cuts);
}

std::vector<Parts> Selection::shuffled(std::span<const uint64_t> cuts, const Units& units,
                                       uint64_t seed, uint64_t epoch, uint64_t owning_epoch) {
  const auto in_own_order = [&](std::vector<Parts> shares, uint64_t source, uint64_t lap) {
    for (size_t i = 0; i < shares.size() && epoch != owning_epoch; ++i) {
      Random random{seed, epoch, source, lap, cuts[i]};
      shares[i] =
          interleave_streams(dealt_again(std::move(shares[i]), units, random), units, random);
    }
    return shares;
  };
  if (!is_mix_)
    return in_own_order(Shuffler(units, sources_[0].offer).shares(cuts, {seed, owning_epoch}), 0,
                        0);

  // Each source takes its share of the rows that those before it have left.
  std::vector<uint64_t> left(cuts.begin(), cuts.end());
  uint64_t all_left = rows_;
  std::vector<std::vector<Parts>> drawn(cuts.size() - 1, std::vector<Parts>(sources_.size()));
  for (size_t number = 0; number < sources_.size(); ++number) {
    auto& [end_file, offer, rows] = sources_[number];
    if (rows == 0) continue;
    std::vector<uint64_t> own(left.size());
    for (size_t i = 0; i < left.size(); ++i)
      left[i] -= own[i] = share_start(rows, left[i], all_left);
    all_left -= rows;
    // Each lap of a source is shuffled afresh. Only the last is cut short.
    Shuffler shuffler(units, offer);
    if (const uint64_t laps = (own.back() - own.front()) / offer.size();
        laps > kLapsAlwaysAllowed && laps > kMostRepeatedBlocks / shuffler.blocks()) {
      throw std::invalid_argument(
          concat("the mix repeats ", printable(index_.files[end_file - 1].layout->name), ' ', laps,
                 " times in an epoch of one rank, which is past the limit of ", kMostRepeatedBlocks,
                 " repeated blocks; lower rows=, and run more epochs"));
    }
    std::vector<uint64_t> in_lap(own.size());
    for (uint64_t lap = own.front() / offer.size(); lap * offer.size() < own.back(); ++lap) {
      const uint64_t start = lap * offer.size();
      for (size_t i = 0; i < own.size(); ++i)
        in_lap[i] = std::clamp(own[i], start, start + offer.size()) - start;
      const std::vector<Parts> shares =
          start + offer.size() <= rows
              ? in_own_order(shuffler.shares(in_lap, {seed, owning_epoch, number, lap}), number,
                             lap)
              : shuffler.shares(in_lap, {seed, epoch, number, lap});
      for (size_t i = 0; i < shares.size(); ++i)
        drawn[i][number].insert(drawn[i][number].end(), shares[i].begin(), shares[i].end());
    }
  }
  std::vector<Parts> shares(drawn.size());
  std::ranges::transform(drawn, shares.begin(), interleave_sources);
  return shares;
}

}  // namespace rowcast
