// How many packed rows each block has. Which documents are packed depends on the split, and so on
// the count of all rows: this is a second stage, after the blocks and their marks.
#pragma once

#include <span>

#include "index/chains.h"
#include "index/row_set.h"
#include "scan/packed_block.h"

namespace rowcast {

/// A segment whose packed rows are still to be counted.
struct PackedGap {
  Index::Segment segment;  ///< Its rows are still documents.
  RowSet documents;
  FileKeys keys;
};

/// Of all that a set's packed rows depend on, but for the files and the filters.
uint64_t fingerprint_of_packing(const FileSet& files);

/// The keys of a segment's counts. `documents` are those of its source that are in the split.
FileKeys keys_of_packs(const FileSet& files, const Index::File& file, const Index::Segment& segment,
                       const RowSet& documents);

/// For chains with no gap: makes the index's rows the packed ones, or else lists the gaps.
/// `sources` has how many files each source of a mix has. Throws IndexDamaged.
void follow_packs(const FileSet& files, const Catalog& catalog, std::span<const size_t> sources,
                  Index& index, Chains& chains);

/// Tokenises the segment, and keeps none of its ids.
void count_packed_rows(const FileSet& files, const Index& index, const PackedGap& gap,
                       Scanned& scanned);

/// Frames and packs a block's records that are marked, counting from `first_mark`. They are judged
/// again only if the index says that one may be unfit.
PackedBlock pack_block(const FileSet& files, const Index& index, size_t file,
                       const IndexBlock& block, const char* text, const Marks& marks,
                       bool has_unfit);

}  // namespace rowcast
