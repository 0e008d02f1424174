// Cuts one segment of a file into counted blocks.
#pragma once

#include <string>

#include "index/index.h"

namespace rowcast {

struct SegmentStart {
  uint64_t offset = 0;
  std::optional<uint64_t> line;    ///< Set if a block is known to start there.
  std::optional<EntryRef> points;  ///< The last entry of seek points before it.
  std::optional<EntryRef> blocks;  ///< Set if only the marks of these blocks are missing.
};

/// What scans have found: entries, and their payloads end to end.
struct Scanned {
  /// Appends the entry, with its payload's size and checksum filled in.
  void add(IndexEntry entry, std::string_view payload);
  [[nodiscard]] std::string as_index_file() const {
    return IndexFile::contents(entries) + payloads;
  }

  std::vector<IndexEntry> entries;
  std::string payloads;
};

/// The size is a multiple of the block size, so that a segment's first record starts a block.
uint64_t segment_size(const Sizes& sizes);

/// Scans one segment. A block starts at the first record in each `index_block` bytes, or after
/// `index_block_rows` rows, so the blocks do not depend on who scanned which segment.
///
/// Where no block is known to start, framing begins at a guess a little earlier. It nearly always
/// finds the true record boundaries in time. If not, the entry joins no chain and is not used.
///
/// A compressed file's segments are longer, and end soon after a seek point. A file with no seek
/// points is a single segment.
void scan_segment(const FileSet& files, const Index::File& file, const SegmentStart& from,
                  Scanned& scanned);

/// The text from the start of a segment whose blocks are known, and end at `end`.
std::unique_ptr<ByteSource> text_of_segment(const FileSet& files, const FileLayout& layout,
                                            const SegmentStart& from, uint64_t end);

}  // namespace rowcast
