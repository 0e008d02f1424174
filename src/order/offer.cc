#include "order/offer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupts.h"

namespace rowcast {
namespace {

// Sets a sample's draws apart from those of a shuffle.
constexpr uint64_t kSampleSalt = 0x73616D706C65;

std::span<const Index::Segment> segments_of(const Index& index, const RowSet& rows) {
  if (rows.begin() == rows.end()) return {};
  const auto& all = index.segments;
  return {std::prev(std::ranges::upper_bound(all, rows.begin(), {}, &Index::Segment::first_row)),
          std::ranges::lower_bound(all, rows.end(), {}, &Index::Segment::first_row)};
}

// The share of each stratum. The first is for the rows that meet no condition.
std::vector<double> shares_of(const std::vector<Sampling>& sample) {
  std::vector<double> shares(sample.empty() ? 0 : 1, 1);
  for (const Sampling& sampling : sample)
    (sampling.of ? shares.emplace_back() : shares[0]) = sampling.share;
  return shares;
}

}  // namespace

Offer::Offer(const Index& index, RowSet set, const ReadOptions& options, uint64_t epoch)
    : set_(set),
      marking_(index.marking),
      segments_(segments_of(index, set)),
      size_(set.size()),
      seed_(options.seed),
      epoch_(epoch) {
  const std::vector<double> shares = shares_of(options.choice.sample);
  if (shares.empty()) return;
  std::vector<uint64_t> counts(shares.size());
  before_ = counts;
  OfferReader reader(*this);
  for (const Index::Segment& segment : segments_) {
    InterruptCheck::check();
    if (counts.size() == 1) {
      counts[0] += set_.count(segment.first_row, segment.first_row + segment.rows);
    } else if (segment.stratum_rows.size() == counts.size() &&
               reader.has_all_of(segment.first_row, segment.rows)) {
      std::ranges::transform(counts, segment.stratum_rows, counts.begin(), std::plus());
    } else {
      for (const IndexBlock& block : reader.read_blocks(segment)) reader.tally(block, counts);
    }
    before_.insert(before_.end(), counts.begin(), counts.end());
  }
  size_ = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const auto drawn =
        static_cast<uint64_t>(std::llround(shares[i] * static_cast<double>(counts[i])));
    strata_.push_back({std::max<uint64_t>(counts[i], 1), drawn,
                       Random{seed_, epoch_, kSampleSalt, i}.below(counts[i])});
    size_ += drawn;
  }
}

std::span<const uint64_t> Offer::rows_before(const Index::Segment* segment) const {
  return std::span(before_).subspan((segment - segments_.data()) * strata_.size(), strata_.size());
}

uint64_t Offer::count(const Index::Segment& segment) const {
  if (strata_.empty()) return set_.count(segment.first_row, segment.first_row + segment.rows);
  uint64_t count = 0;
  for (size_t i = 0; i < strata_.size(); ++i) {
    const Stratum& stratum = strata_[i];
    count += static_cast<uint64_t>(stratum.paced(rows_before(&segment + 1)[i]) / stratum.rows -
                                   stratum.paced(rows_before(&segment)[i]) / stratum.rows);
  }
  return count;
}

Marks Offer::marks_of(const BlockPart& part) const {
  return {marking_, notes_.data() + part.notes + (strata_.size() + 3) / 4, words_for(part.records)};
}

size_t Offer::packed_rows_of(const BlockPart& part) const {
  const Marks marks = marks_of(part);
  return marks.words[marks.stride];
}

void Offer::list(const BlockPart& part, std::vector<uint16_t>& records) const {
  if (marking_.packs) {
    set_.list(part.first_row, part.first_row + packed_rows_of(part), records);
  } else if (marking_.planes() != 0) {
    records.clear();
    for_each_bit(marks_of(part).plane(Marks::kRows),
                 [&](size_t record) { records.push_back(static_cast<uint16_t>(record)); });
  } else {
    set_.list(part.first_row, part.first_row + part.records, records);
  }
  if (!strata_.empty()) draw(part, records);
}

void Offer::draw(const BlockPart& part, std::vector<uint16_t>& records) const {
  const Marks marks = marks_of(part);
  std::vector<uint64_t> left(strata_.size());
  std::vector<uint64_t> wanted(strata_.size());
  for (size_t i = 0; i < wanted.size(); ++i)
    wanted[i] = notes_[part.notes + i / 4] >> i % 4 * 16 & UINT16_MAX;
  for (const uint16_t record : records) ++left[marks.stratum_of(record)];
  Random random{seed_, epoch_, kSampleSalt, part.file, part.offset};
  size_t count = 0;
  for (const uint16_t record : records) {
    const size_t stratum = marks.stratum_of(record);
    const size_t is_drawn = random.below(left[stratum]--) < wanted[stratum] ? 1 : 0;
    records[count] = record;
    count += is_drawn;
    wanted[stratum] -= is_drawn;
  }
  records.resize(count);
}

bool OfferReader::has_all_of(uint64_t first_row, uint64_t rows) const {
  const RowSet& set = offer_.set_;
  return !set.is_scattered() && set.begin() <= first_row && first_row + rows <= set.end();
}

std::span<const IndexBlock> OfferReader::read_blocks(const Index::Segment& segment) {
  const std::span<const IndexBlock> all = reader_.read(segment);
  const auto first = std::ranges::upper_bound(all, offer_.set_.begin(), {}, &IndexBlock::first_row);
  return {first == all.begin() ? first : std::prev(first),
          std::ranges::lower_bound(all, offer_.set_.end(), {}, &IndexBlock::first_row)};
}

void OfferReader::copy_marks(const IndexBlock& block, std::vector<uint64_t>& out) {
  const size_t start = out.size();
  reader_.marks().slice(block.first_mark, block.first_mark + block.records, out);
  if (has_all_of(block.first_row, block.rows)) return;
  offer_.set_.list(block.first_row, block.first_row + block.rows, rows_);
  const std::span<uint64_t> plane = std::span(out).subspan(start, words_for(block.records));
  auto next = rows_.begin();
  for_each_bit(plane, [&, row = size_t{0}](size_t record) mutable {
    const bool is_in_set = next != rows_.end() && *next == row;
    is_in_set ? void(++next) : void(plane[record / 64] ^= uint64_t{1} << record % 64);
    ++row;
  });
}

void OfferReader::tally(const IndexBlock& block, std::span<uint64_t> counts) {
  uint64_t rest = offer_.set_.count(block.first_row, block.first_row + block.rows);
  Marks marks = reader_.marks();
  size_t first = block.first_mark;
  if (counts.size() > 1 && rest != block.rows) {
    scratch_.clear();
    copy_marks(block, scratch_);
    std::tie(marks.words, marks.stride, first) =
        std::tuple(scratch_.data(), words_for(block.records), 0);
  }
  for (size_t stratum = 1; stratum < counts.size(); ++stratum) {
    const uint64_t own = marks.count(first, first + block.records, stratum);
    counts[stratum] += own;
    rest -= own;
  }
  counts[0] += rest;
}

std::span<const IndexBlock> OfferReader::read(const Index::Segment& segment) {
  if (std::exchange(segment_, &segment) == &segment) return blocks_;
  blocks_ = read_blocks(segment);
  const std::vector<Offer::Stratum>& strata = offer_.strata_;
  if (strata.empty()) return blocks_;
  std::vector<uint64_t> paced(strata.size());
  std::vector<uint64_t> counts(strata.size());
  for (size_t i = 0; i < strata.size(); ++i)
    paced[i] =
        static_cast<uint64_t>(strata[i].paced(offer_.rows_before(&segment)[i]) % strata[i].rows);
  draws_.resize(blocks_.size() * strata.size());
  for (uint16_t* draw = draws_.data(); const IndexBlock& block : blocks_) {
    tally(block, counts);
    for (size_t i = 0; i < strata.size(); ++i) {
      paced[i] += std::exchange(counts[i], 0) * strata[i].drawn;
      *draw++ = static_cast<uint16_t>(paced[i] / strata[i].rows);
      paced[i] %= strata[i].rows;
    }
  }
  return blocks_;
}

uint64_t OfferReader::count(const IndexBlock& block) const {
  const size_t strata = offer_.strata_.size();
  if (strata == 0) return offer_.set_.count(block.first_row, block.first_row + block.rows);
  const auto own = std::span(draws_).subspan((&block - blocks_.data()) * strata, strata);
  return std::accumulate(own.begin(), own.end(), uint64_t{0});
}

BlockPart OfferReader::part_of(const IndexBlock& block) {
  std::vector<uint64_t>& notes = offer_.notes_;
  const bool is_marked = offer_.marking_.planes() != 0;
  const BlockPart part{.offset = block.offset,
                       .records = block.records,
                       .line = block.line,
                       .first_row = block.first_row,
                       .rows = count(block),
                       .notes = notes.size(),
                       .has_unreadable = is_marked && segment_->marks->empty_rows != 0,
                       .bytes = block.bytes,
                       .checksum = block.checksum,
                       .file = segment_->file};
  const size_t strata = offer_.strata_.size();
  for (size_t i = 0; i < strata; ++i) {
    if (i % 4 == 0) notes.push_back(0);
    notes.back() |= uint64_t{draws_[(&block - blocks_.data()) * strata + i]} << i % 4 * 16;
  }
  if (is_marked) copy_marks(block, notes);
  if (offer_.marking_.packs) notes.push_back(block.rows);
  return part;
}

}  // namespace rowcast
