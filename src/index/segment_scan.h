// Cuts one segment of a file into counted blocks.
#pragma once

#include <string>

#include "index/index.h"

namespace rowcast {

struct SegmentStart {
  uint64_t offset = 0;
  std::optional<uint64_t> line;    ///< If a block is known to start there.
  std::optional<EntryRef> points;  ///< The last that were found before it.
  std::optional<EntryRef> blocks;  ///< If they are known, and only their marks are wanted.
};

/// Entries, and their payloads in a row.
struct Scanned {
  /// Sets the payload's size and checksum in the entry.
  void add(IndexEntry entry, std::string_view payload);
  [[nodiscard]] std::string as_index_file() const {
    return IndexFile::contents(entries) + payloads;
  }

  std::vector<IndexEntry> entries;
  std::string payloads;
};

/// A whole number of blocks, so that a segment's first record always starts one.
uint64_t segment_size(const Sizes& sizes);

/// A block starts at the first record in each `index_block` bytes, or after `index_block_rows`, so
/// the blocks do not depend on who scanned which segment.
///
/// Where no block is known to start, framing begins a little before, at a guess. That
/// nearly always falls into step in time; if not, the entry begins where no other ends.
///
/// A compressed file's segments are longer, and end soon after a seek point. One with none has a
/// single segment.
void scan_segment(const FileSet& files, const Index::File& file, const SegmentStart& from,
                  Scanned& scanned);

/// The text from the start of a segment whose blocks are known, and end at `end`.
std::unique_ptr<ByteSource> text_of_segment(const FileSet& files, const FileLayout& layout,
                                            const SegmentStart& from, uint64_t end);

}  // namespace rowcast
