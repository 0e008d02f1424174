// How far the entries that are known carry an index, and what is still to be scanned.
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
    std::shared_ptr<const PackedGap> packed;  ///< If it is packed rows that are not counted.
  };

  std::vector<Link> used;
  std::vector<Gap> gaps;  ///< In file order.
  uint64_t records = 0;
  uint64_t kept = 0;
};

/// Lists the index's segments, as far as the limit on rows. Their rows are not yet counted.
Chains follow_chains(const FileSet& files, const Catalog& catalog, Index& index);

/// For an index with no gaps. It reads and checks all blocks and marks. Throws IndexDamaged.
void count_rows(const FileSet& files, Index& index);

}  // namespace rowcast
