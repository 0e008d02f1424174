// Finds how much of an index the known entries cover, and which gaps are still to be scanned.
//
// Each file's entries form a chain: one begins where the last ends.
#pragma once

#include <vector>

#include "index/catalog.h"
#include "index/segment_scan.h"

namespace rowcast {

struct PackedGap;

struct Chains {
  struct Link {
    size_t file;
    EntryRef entry;
  };
  struct Gap {
    size_t file;
    SegmentStart start;
    std::shared_ptr<const PackedGap> packed;  ///< Set if only its packed rows are missing.
  };

  std::vector<Link> used;
  std::vector<Gap> gaps;  ///< In file order.
  uint64_t records = 0;
  uint64_t kept = 0;
};

/// Lists the index's segments, up to the limit on rows. It does not count their rows.
Chains follow_chains(const FileSet& files, const Catalog& catalog, Index& index);

/// Counts the rows of an index with no gaps, and checks all of its blocks and marks. Throws
/// IndexDamaged.
void count_rows(const FileSet& files, Index& index);

}  // namespace rowcast
