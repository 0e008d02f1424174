// Which batches of a pass one process reads.
#pragma once

#include <algorithm>
#include <cstdint>

namespace rowcast {

/// Takes every `of`th batch, so that several processes can share a pass.
struct Turn {
  uint64_t mine = 0;
  uint64_t of = 1;
  /// Take as many batches, but consecutive ones. This needs the index.
  bool is_one_run = false;
};

/// The batches in [begin, end) whose turn it is.
struct WantedBatches {
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
  Turn turn;

  /// The first wanted batch from `batch` on. It may be past the end.
  [[nodiscard]] uint64_t from(uint64_t batch) const {
    batch = std::max(batch, begin);
    return batch + (turn.mine + turn.of - batch % turn.of) % turn.of;
  }
};

}  // namespace rowcast
