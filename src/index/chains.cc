#include "index/chains.h"

#include "base/interrupts.h"
#include "base/text.h"
#include "index/mark_writer.h"

namespace rowcast {
namespace {

class ChainFollower {
 public:
  ChainFollower(const FileSet& files, const Catalog& catalog, Index& index)
      : files_(files),
        catalog_(catalog),
        index_(index),
        limit_(files.options().rows.choice.limit.value_or(UINT64_MAX)) {}

  Chains follow_all() && {
    index_.segments.clear();
    index_.empty_rows = index_.unread_bad_records = 0;
    index_.marking = marking_of(files_.judge());
    for (uint32_t number = 0; number < index_.files.size(); ++number) follow(number);
    // With a limit, each round about doubles what is scanned, so little is read past the limit.
    if (limit_ != UINT64_MAX)
      chains_.gaps.resize(std::min(chains_.gaps.size(), segments_before_gap_ + 1));
    return std::move(chains_);
  }

 private:
  void add_segment(uint32_t number, const EntryRef& blocks, const SegmentStart& start,
                   uint64_t verdicts) {
    Index::Segment segment{.file = number,
                           .line = start.line.value(),
                           .entry = blocks,
                           .points = start.points,
                           .most_kept = limit_ - chains_.kept,
                           .marking = index_.marking};
    chains_.records += blocks->rows;
    if (files_.judge() == nullptr) {
      chains_.kept += blocks->rows;
    } else if (const EntryRef* marks = catalog_.find(
                   keys_of_marks(index_.files[number].keys, verdicts, *blocks), blocks->begin)) {
      chains_.used.push_back({number, segment.marks = *marks});
      chains_.kept += (*marks)->rows;
    } else {
      return chains_.gaps.push_back({number, {start.offset, start.line, start.points, blocks}});
    }
    index_.segments.push_back(std::move(segment));
    segments_before_gap_ += chains_.gaps.empty() ? 1 : 0;
  }

  void follow(uint32_t number) {
    Index::File& file = index_.files[number];
    std::tie(file.is_copy, file.is_whole, file.end) = std::tuple(false, false, 0);
    const uint64_t verdicts =
        files_.judge() != nullptr ? files_.judge()->fingerprint(*file.layout) : 0;
    SegmentStart at{file.layout->data_start.offset, file.layout->data_start.line};
    while (!file.is_whole && chains_.kept < limit_) {
      const EntryRef* const entry = catalog_.find(file.keys, at.offset);
      if (entry == nullptr) return add_gaps(number, at);
      chains_.used.push_back({number, *entry});
      const std::optional<EntryRef> points = points_of(*entry);
      if (points) chains_.used.push_back({number, *points});
      if ((*entry)->payload_size != 0) add_segment(number, *entry, at, verdicts);
      index_.empty_rows += (*entry)->empty_rows;
      file.is_copy |= (*entry)->keys.origin != file.keys.origin;
      file.is_whole = (*entry)->kind == IndexEntry::Kind::last_blocks;
      at = {file.end = (*entry)->end, at.line.value() + (*entry)->lines, points};
    }
  }

  void add_gaps(uint32_t number, const SegmentStart& at) {
    const Index::File& file = index_.files[number];
    const uint64_t segment = segment_size(files_.options().sizes);
    chains_.gaps.push_back({number, at});
    const bool can_guess = file.layout->seekable && file.layout->framing.has_lines();
    const uint64_t size = can_guess ? file.layout->version.value().size : 0;
    for (uint64_t aim = (at.offset / segment + 1) * segment; aim < size; aim += segment) {
      if (!catalog_.has_scanned(file.keys, aim)) chains_.gaps.push_back({number, {aim}});
    }
  }

  const FileSet& files_;
  const Catalog& catalog_;
  Index& index_;
  const uint64_t limit_;
  Chains chains_;
  size_t segments_before_gap_ = 0;
};

void flag_scattered_group(const FileSet& files, const Index& index, const Index::Segment& segment) {
  if (!index.marking.groups || segment.marks->lines == 0) return;
  files.options().notices->post(segment.file, index.files[segment.file].layout->name,
                                {Doubt::scattered_group, segment.line + segment.marks->lines,
                                 concat("a value of ", shown(files.options().rows.choice.group),
                                        " comes back here after others, and starts another group, "
                                        "since only neighbouring rows are "
                                        "grouped; sort the file by it, and use split_by= to keep a "
                                        "value on one side of a split")});
}

}  // namespace

Chains follow_chains(const FileSet& files, const Catalog& catalog, Index& index) {
  return ChainFollower(files, catalog, index).follow_all();
}

void count_rows(const FileSet& files, Index& index) {
  BlockReader reader;
  index.rows = 0;
  for (Index::Segment& segment : index.segments) {
    InterruptCheck::check();
    segment.first_row = index.rows;
    const std::span<const IndexBlock> blocks = reader.read(segment);
    if (!blocks.empty()) index.rows = blocks.back().first_row + blocks.back().rows;
    std::tie(segment.rows, segment.blocks) =
        std::pair(index.rows - segment.first_row, blocks.size());
    for (size_t stratum = 0;
         index.marking.stratum_bits != 0 && stratum <= files.judge()->samplings(); ++stratum)
      segment.stratum_rows.push_back(reader.marks().count(0, segment.entry->rows, stratum));
    flag_scattered_group(files, index, segment);
  }
  std::erase_if(index.segments, [](const Index::Segment& segment) { return segment.rows == 0; });
}

}  // namespace rowcast
