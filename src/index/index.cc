#include "index/index.h"

#include <unistd.h>

#include <algorithm>

#include "base/checksums.h"
#include "base/interrupts.h"
#include "base/text.h"

namespace rowcast {

void Index::refuse(size_t file, std::string_view cause) const {
  was_refused = true;
  const File& misfit = files[file];
  if (misfit.is_copy) {
    const IndexEntry refusal{.kind = IndexEntry::Kind::refusal,
                             .keys = misfit.keys,
                             .payload_checksum = fingerprint("")};
    for (const IndexFolder& folder : folders) {
      const auto write = [&](std::ostream& out) { out << IndexFile::contents({&refusal, 1}); };
      if (folder.prepare() && folder.publish(concat(misfit.keys.origin, kIndexSuffix), write))
        break;
    }
  } else {
    // The file changed but its times did not, so only deleting the stale entries stops their use.
    for (const Segment& segment : std::ranges::equal_range(segments, file, {}, &Segment::file))
      unlink(segment.entry.file->path().c_str());
  }
  for (const Segment& segment : std::ranges::equal_range(segments, file, {}, &Segment::file)) {
    if (segment.marking.packs) unlink(segment.marks.file->path().c_str());
  }
  throw FileError(misfit.layout->name,
                  concat(cause, "; start the pass again on every rank, which makes a new index"));
}

uint64_t Index::frame_block(size_t number, const IndexBlock& block, const char* text,
                            Records& records) const {
  const File& file = files[number];
  const Framing& framing = file.layout->framing;
  const std::string_view own(text, block.bytes);
  if ((file.is_copy || file.has_checksums) && text_checksum(own) != block.checksum) refuse(number);
  const size_t known = records.size();
  uint64_t line = block.line;
  frame(own, true, framing, line, records, {.records = size_t{block.records} + 1});
  const bool ends_file = file.is_whole && block.offset + block.bytes == file.end;
  if (ends_file && framing.blanks == Blanks::drop_trailing)
    records.resize(records.size_without_trailing_blanks(known));
  if (records.size() - known != block.records ||
      !(ends_file || is_line_end(own.back()) || !framing.has_lines()))
    refuse(number);
  return line;
}

RowSet Index::split_of(size_t begin, size_t end, const ReadOptions& options) const {
  const auto first_row_of = [&](size_t file) {
    const auto segment = std::ranges::lower_bound(segments, file, {}, &Segment::file);
    return segment != segments.end() ? segment->first_row : rows;
  };
  const bool is_split_already = marking.splits || marking.packs;
  return {first_row_of(begin), first_row_of(end), is_split_already ? std::nullopt : options.split,
          options.split_seed};
}

IndexSums sums_of(const Index& index) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t blocks = 0;
  uint64_t text = 0;
  bool has_text = true;
  PayloadReader payloads;
  for (const Index::Segment& segment : index.segments) {
    InterruptCheck::check();
    const std::span<const StoredBlock> stored = payloads.blocks(segment.entry);
    has_text &= std::ranges::any_of(stored, &StoredBlock::checksum);
    for (const StoredBlock& block : stored) {
      blocks = (blocks + (uint64_t{block.rows} << 32) + block.bytes) * kOdd;
      text = (text + block.checksum) * kOdd;
    }
  }
  // Which rows are kept may also depend on the names of folders.
  if (index.marking.planes() != 0) blocks = (blocks + index.rows) * kOdd;
  return {static_cast<uint32_t>(blocks >> 32),
          has_text ? std::optional(static_cast<uint32_t>(text >> 32)) : std::nullopt};
}

std::span<const IndexBlock> BlockReader::read(const Index::Segment& segment) {
  if (last_ == &segment) return blocks_;
  const std::span<const StoredBlock> stored = payloads_.blocks(segment.entry);
  last_ = nullptr;
  blocks_.resize(stored.size());
  TextPosition at{segment.entry->begin, segment.line};
  uint64_t row = segment.first_row;
  const bool is_marked = segment.marking.planes() != 0;
  std::vector<uint16_t> packed(segment.marking.packs ? stored.size() : 0);
  if (is_marked) {
    const std::string_view payload = mark_payloads_.read(segment.marks);
    const uint64_t records = segment.entry->rows;
    const size_t size = segment.marking.stored_planes() * words_for(records) * sizeof(uint64_t);
    if (payload.size() != size + packed.size() * sizeof(uint16_t))
      throw IndexDamaged(segment.marks.file->path());
    std::ranges::copy(payload.substr(size), reinterpret_cast<char*>(packed.data()));
    marks_ = unpack_marks(payload, segment.marking, records, segment.most_kept, planes_);
  }
  size_t count = 0;
  uint64_t record = 0;
  for (size_t number = 0; const auto& [bytes, lines, records, checksum] : stored) {
    const auto rows = static_cast<uint32_t>(
        !packed.empty() ? packed[number++]
        : is_marked ? marks_.count(record, record + records)
                    : std::min<uint64_t>(records, segment.most_kept - (row - segment.first_row)));
    blocks_[count] = {at.offset, at.line,  row,     bytes,
                      rows,      checksum, records, is_marked ? record : 0};
    count += rows != 0 ? 1 : 0;
    at = {at.offset + bytes, at.line + lines};
    row += rows;
    record += records;
  }
  blocks_.resize(count);
  last_ = &segment;
  return blocks_;
}

}  // namespace rowcast
