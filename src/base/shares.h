// Divides items evenly, with no overflow.
#pragma once

#include <cstdint>

namespace rowcast {

/// The start of share number `share`, when `count` items are cut into `shares` near-equal shares.
inline uint64_t share_start(uint64_t count, uint64_t share, uint64_t shares) {
  return static_cast<uint64_t>(__uint128_t{count} * share / shares);
}

}  // namespace rowcast
