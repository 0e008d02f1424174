// Storage for the offsets that Cells points to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "decode/kernels.h"

namespace rowcast {

/// Grows a scratch vector to hold `count` entries and the padding that kernels may touch.
template <class T>
T* room_for(std::vector<T>& scratch, size_t count) {
  const auto grow = [&]() __attribute__((noinline)) {
    scratch.resize(std::max(count + kPadding, scratch.size() + scratch.size() / 2));
  };
  if (scratch.size() < count + kPadding) grow();
  return scratch.data();
}

/// Entries past the last cell are zero, or stale offsets of earlier cells. Both point inside the
/// tile's buffer, which never shrinks, so a kernel may load from them.
struct CellList {
  std::vector<uint32_t> before;
  std::vector<uint32_t> end;

  void make_room(size_t count) {
    room_for(before, count);
    room_for(end, count);
  }
  /// `cell` must be a view of `text`.
  void set(size_t i, const char* text, std::string_view cell) {
    before[i] = static_cast<uint32_t>(cell.data() - text) - 1;
    end[i] = static_cast<uint32_t>(cell.data() - text + cell.size());
  }
  [[nodiscard]] Cells cells(const char* text, size_t count) const {
    return {text, before.data(), end.data(), count};
  }
};

}  // namespace rowcast
