#include "index/mark_writer.h"

#include <bit>

#include "base/text.h"
#include "base/text_key.h"
#include "index/file_keys.h"

namespace rowcast {
namespace {

// A group's value that comes back is noticed only within a stretch of this much text.
constexpr uint64_t kRecentBytes = uint64_t{16} << 20;

}  // namespace

Marking marking_of(const RowJudge* judge) {
  if (judge == nullptr) return {};
  return {judge->filters(), judge->groups(), judge->splits(),
          static_cast<uint8_t>(std::bit_width(judge->samplings()))};
}

FileKeys keys_of_marks(FileKeys file, uint64_t verdicts, const IndexEntry& blocks) {
  // The blocks hold the checksums of their text, so a copy's marks serve only the very same text.
  file.framing = combined({file.framing, verdicts, blocks.end, blocks.payload_checksum});
  return file;
}

MarkWriter::MarkWriter(const RowJudge& judge, const FileLayout& file)
    : judge_(judge), file_(file), marking_(marking_of(&judge)), planes_(marking_.stored_planes()) {}

void MarkWriter::judge(const Chunk& chunk) {
  first_ = chunk.first;
  if (chunk.count() == 0) return;
  require_plan(file_, chunk.line_of(first_));
  judge_.judge(engine_, chunk, file_, verdicts_);
}

// A record that cannot be read belongs to the group that is open.
bool MarkWriter::starts_group(size_t i) const {
  return gap_ >= kGapThatEndsGroup ||
         (verdicts_.is_unreadable[i] == 0 && value_ && *value_ != verdicts_.group[i]);
}

bool MarkWriter::may_start_block(size_t record) const {
  const size_t i = record - first_;
  return !marking_.groups ||
         (verdicts_.is_kept[i] != 0 ? starts_group(i) : gap_ >= kGapThatEndsGroup);
}

bool MarkWriter::follow(size_t record) {
  const size_t i = record - first_;
  if (!marking_.groups) return false;
  if (verdicts_.is_kept[i] == 0) {
    ++gap_;
    return false;
  }
  const bool is_start = starts_group(i);
  if (is_start) value_.reset();
  if (verdicts_.is_unreadable[i] == 0) value_ = verdicts_.group[i];
  gap_ = 0;
  return is_start;
}

void MarkWriter::note_group(size_t i, bool is_start, TextPosition at) {
  if (is_start)
    std::tie(group_record_, group_start_, group_has_value_) = std::tuple(records_, at, false);
  if (records_ - group_record_ >= kMostGroupRecords ||
      at.offset - group_start_.offset > kMostGroupBytes) {
    throw layout_error(
        file_.name, group_start_.line,
        "the group that starts here is over the limit of 60,000 records or 256 MiB; check that "
        "group= names the right field, or group by a finer one");
  }
  if (verdicts_.is_unreadable[i] != 0 || std::exchange(group_has_value_, true)) return;
  // The group's first readable record decides its side of the split.
  if (marking_.splits && verdicts_.is_in_split[i] == 0)
    planes_[size_t{marking_.filters} + 1][group_record_ / 64] &=
        ~(uint64_t{1} << group_record_ % 64);
  if (at.offset - recent_since_ > kRecentBytes) {
    recent_.clear();
    recent_since_ = at.offset;
  }
  if (entry_.lines == 0 && !recent_.insert(verdicts_.group[i]).second)
    entry_.lines = at.line - first_line_;
}

void MarkWriter::add(size_t record, TextPosition at) {
  if (records_ == 0) {
    // Forget the records before the segment: the entry must not depend on where the scan began.
    gap_ = kGapThatEndsGroup;
    std::tie(first_line_, recent_since_) = std::pair(at.line, at.offset);
  }
  const size_t i = record - first_;
  const bool is_start = follow(record);
  auto plane = planes_.begin();
  const auto put = [&](uint64_t bit) {
    if (records_ % 64 == 0) plane->push_back(0);
    plane++->back() |= bit << records_ % 64;
  };
  if (marking_.filters) put(verdicts_.is_kept[i]);
  if (marking_.groups) put(is_start ? 1 : 0);
  if (marking_.splits) put(verdicts_.is_in_split[i]);
  for (size_t bit = 0; bit < marking_.stratum_bits; ++bit) put(verdicts_.sampling[i] >> bit & 1);
  if (marking_.groups && verdicts_.is_kept[i] != 0) note_group(i, is_start, at);
  entry_.rows += verdicts_.is_kept[i];
  entry_.empty_rows += verdicts_.is_unreadable[i];
  ++records_;
}

void MarkWriter::finish(FileKeys keys, const IndexEntry& blocks, Scanned& scanned) const {
  std::string payload;
  for (const std::vector<uint64_t>& plane : planes_)
    payload.append(reinterpret_cast<const char*>(plane.data()), plane.size() * sizeof(uint64_t));
  IndexEntry entry = entry_;
  entry.keys = keys_of_marks(keys, judge_.fingerprint(file_), blocks);
  std::tie(entry.begin, entry.end) = std::pair(blocks.begin, blocks.end);
  scanned.add(entry, payload);
}

}  // namespace rowcast
