#include "order/parts.h"

#include <algorithm>
#include <tuple>

#include "order/deal.h"

namespace rowcast {
namespace {

// Files that cannot seek are read this many at a time.
constexpr size_t kMixedFiles = 8;

}  // namespace

bool Units::all_seek() const {
  for (uint32_t file = 0; file < index_.files.size(); ++file) {
    if (!seeks(file)) return false;
  }
  return true;
}

bool Units::share_span(const BlockPart& first, const BlockPart& second) const {
  const SeekTable* points = spans(first.file);
  return points != nullptr && first.file == second.file && first.offset <= second.offset &&
         points->span_at(first.offset) == points->span_at(second.offset);
}

std::vector<Parts> cut_rows(std::span<const BlockPart> parts, uint64_t row,
                            std::span<const uint64_t> cuts) {
  std::vector<Parts> pieces(cuts.size() - 1);
  if (pieces.size() == 1) pieces[0].reserve(parts.size());
  size_t first = 0;
  for (const BlockPart& part : parts) {
    const uint64_t start = std::exchange(row, row + part.rows);
    while (first < pieces.size() && cuts[first + 1] <= start) ++first;
    for (size_t i = first; i < pieces.size() && cuts[i] < row; ++i) {
      const uint64_t from = std::max(start, cuts[i]);
      const uint64_t to = std::min(row, cuts[i + 1]);
      if (from >= to) continue;
      BlockPart& kept = pieces[i].emplace_back(part);
      kept.skip += from - start;
      kept.rows = to - from;
    }
  }
  return pieces;
}

void sort_by_place(std::span<BlockPart> parts) {
  // A mix may have a block twice, and the order must not depend on how the library sorts.
  std::ranges::sort(parts, {}, [](const BlockPart& part) {
    return std::tuple<uint32_t, uint64_t, uint32_t, uint64_t, uint64_t>(
        part.file, uint64_t{part.offset}, part.list, uint64_t{part.skip}, uint64_t{part.rows});
  });
}

Parts dealt_again(Parts parts, const Units& units, const Random& random) {
  sort_by_place(parts);
  std::vector<std::span<const BlockPart>> runs;
  for (const BlockPart& part : parts) {
    const bool goes_on =
        !runs.empty() && runs.back()[0].file == part.file &&
        units.key(part.file, runs.back()[0].offset) == units.key(part.file, part.offset);
    if (!goes_on) runs.emplace_back(&part, 0);
    runs.back() = {runs.back().data(), &part + 1};
  }
  const Deal deal(runs.size(), random);
  Parts dealt;
  dealt.reserve(parts.size());
  for (const uint64_t run : deal.items(0, deal.rounds()))
    dealt.insert(dealt.end(), runs[run].begin(), runs[run].end());
  return dealt;
}

Parts interleave_streams(Parts parts, const Units& units, Random& random) {
  const auto seekable = [&](const BlockPart& part) { return units.seeks(part.file); };
  const auto streams = std::stable_partition(parts.begin(), parts.end(), seekable);
  if (streams == parts.end()) return parts;
  std::span<const BlockPart> loose(parts.begin(), streams);
  std::span<const BlockPart> unopened(streams, parts.end());
  std::vector<std::span<const BlockPart>> open;
  Parts mixed;
  while (mixed.size() < parts.size()) {
    std::erase_if(open, [](const auto& file) { return file.empty(); });
    while (open.size() < kMixedFiles && !unopened.empty()) {
      const uint32_t file = unopened[0].file;
      const size_t count =
          std::ranges::find_if(unopened, [&](const BlockPart& p) { return p.file != file; }) -
          unopened.begin();
      open.push_back(unopened.first(count));
      unopened = unopened.subspan(count);
    }
    // Draw in proportion to the parts that are left, so that all lists run out together.
    std::span<const BlockPart>* from = &loose;
    if (random.below(parts.size() - mixed.size()) >= loose.size()) {
      uint64_t draw = random.below(parts.size() - mixed.size() - loose.size() - unopened.size());
      for (from = open.data(); draw >= from->size(); ++from) draw -= from->size();
    }
    mixed.push_back(from->front());
    *from = from->subspan(1);
  }
  return mixed;
}

}  // namespace rowcast
