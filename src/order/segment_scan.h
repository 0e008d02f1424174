// Cuts one segment of a file into counted blocks.
#pragma once

#include <string>

#include "order/index_file.h"
#include "scan/file_set.h"

namespace rowcast {

struct SegmentStart {
  uint64_t offset = 0;
  std::optional<uint64_t> line;  ///< If a block is known to start there.
};

struct ScannedSegment {
  IndexEntry entry;
  std::string payload;
};

/// A whole number of blocks, so that a segment's first record always starts one.
uint64_t segment_size(const Sizes& sizes);

/// A block starts at the first record in each `index_block` bytes, or after `index_block_rows`, so
/// the blocks do not depend on who scanned which segment.
///
/// Where no block is known to start, framing begins a little before, at a guess. That
/// nearly always falls into step in time; if not, the entry begins where no other ends.
ScannedSegment scan_segment(const FileSet& files, const FileLayout& layout, const FileKeys& keys,
                            const SegmentStart& from);

uint32_t text_checksum(std::string_view text, uint32_t before = 0);

}  // namespace rowcast
