#include "index/index.h"

#include <unistd.h>

#include <algorithm>

#include "base/interrupts.h"
#include "base/text.h"

namespace rowcast {

void Index::refuse(size_t file) const {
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
    // The file changed and its times did not, so nothing else would tell that these are stale.
    for (const Segment& segment : std::ranges::equal_range(segments, file, {}, &Segment::file))
      unlink(segment.entry.file->path().c_str());
  }
  throw FileError(misfit.layout->name,
                  "the file changed after its index was made, or one of them is corrupt; start the "
                  "pass again on every rank, which makes a new one");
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
  return {static_cast<uint32_t>(blocks >> 32),
          has_text ? std::optional(static_cast<uint32_t>(text >> 32)) : std::nullopt};
}

std::span<const IndexBlock> BlockReader::read(const Index::Segment& segment) {
  if (last_ == &segment) return blocks_;
  const std::span<const StoredBlock> stored = payloads_.blocks(segment.entry);
  last_ = &segment;
  blocks_.resize(stored.size());
  TextPosition at{segment.entry->begin, segment.line};
  uint64_t row = segment.first_row;
  for (size_t i = 0; i < stored.size(); row += stored[i++].rows) {
    blocks_[i] = {at.offset, at.line, row, stored[i].bytes, stored[i].rows, stored[i].checksum};
    at = {at.offset + stored[i].bytes, at.line + stored[i].lines};
  }
  return blocks_;
}

}  // namespace rowcast
