// Counts the packed rows of each block. This is a second stage, after the blocks and their marks,
// because the split decides which documents are packed, and needs the count of all rows.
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

/// A fingerprint of the schema and the options of packing.
uint64_t fingerprint_of_packing(const FileSet& files);

/// The keys of a segment's counts. `documents` are those of its source that are in the split.
FileKeys keys_of_packs(const FileSet& files, const Index::File& file, const Index::Segment& segment,
                       const RowSet& documents);

/// Switches the index's rows from documents to packed rows, or else adds a gap for each segment
/// that is not counted. `chains` must have no gaps. `sources` is the number of files in each source
/// of a mix. Throws IndexDamaged.
void follow_packs(const FileSet& files, const Catalog& catalog, std::span<const size_t> sources,
                  Index& index, Chains& chains);

/// Tokenises the segment to count its packed rows, and discards the ids.
void count_packed_rows(const FileSet& files, const Index& index, const PackedGap& gap,
                       Scanned& scanned);

/// Frames a block, and packs the records that are marked, from `block.first_mark` on. They are
/// judged again only if `has_unreadable` says that the index could not judge one.
PackedBlock pack_block(const FileSet& files, const Index& index, size_t file,
                       const IndexBlock& block, const char* text, const Marks& marks,
                       bool has_unreadable);

}  // namespace rowcast
