// The blocks that hold some of an epoch's rows, found without laying out the whole epoch.
#pragma once

#include <cstdint>
#include <vector>

#include "order/index.h"
#include "order/random.h"

namespace rowcast {

/// The rows of a block that belong to a share: all of them, except at its ends.
struct BlockPart {
  uint64_t offset : 48;
  uint64_t block_rows : 16;
  uint64_t line : 48;
  uint64_t skip : 16;
  uint32_t bytes;
  uint32_t checksum;
  uint32_t file;
  uint32_t rows;
};

/// Rows [begin, end) in file order.
std::vector<BlockPart> share_in_order(const Index& index, uint64_t begin, uint64_t end);

/// Rows [begin, end) once the units are shuffled. A unit is the blocks that start in one stretch of
/// `unit_bytes`, or each block if that is 0, or all of a file that cannot seek.
/// `random` moves on as if all of the epoch had been shuffled.
std::vector<BlockPart> share_shuffled(const Index& index, uint64_t unit_bytes, uint64_t begin,
                                      uint64_t end, Random& random);

}  // namespace rowcast
