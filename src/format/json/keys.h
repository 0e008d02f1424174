// The keys that a plan wants from each object of a line of JSON.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "decode/found_cells.h"

namespace rowcast {

inline constexpr size_t kDeepestNesting = 256;
/// In a path. Each stretch between two of them may be a key.
inline constexpr ptrdiff_t kMostDots = 32;

class JsonKeys {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Key {
    uint64_t start = 0;  ///< Its first eight bytes.
    std::string_view text;
    uint32_t parent = kNone;  ///< The object that it is in. The line's own is 0.
    uint32_t column = kNone;
    uint32_t object = kNone;  ///< If paths go on through it.
  };

  /// Any dot in a name may be a step into an object, or part of a key. The plan must outlive it.
  explicit JsonKeys(const Plan& plan);

  /// Null if it is not wanted. Eight bytes of `key` are read, whatever its size.
  [[nodiscard]] const Key* find(uint32_t parent, std::string_view key) const {
    const uint64_t start = first_bytes(key.data(), key.size());
    for (size_t at = place_of(parent, key, start);; ++at) {
      const Key& slot = slots_[at & (slots_.size() - 1)];
      if (slot.parent == kNone) return nullptr;
      if (slot.start == start && slot.text.size() == key.size() && slot.parent == parent &&
          (key.size() <= sizeof start || slot.text == key))
        return &slot;
    }
  }

  [[nodiscard]] size_t objects() const { return objects_; }

  /// For each column: the set of Nesting that its fields take, or 0 if none reads it.
  std::vector<uint8_t> nestings;

 private:
  static uint64_t first_bytes(const char* text, size_t size) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, text, sizeof bytes);
    const size_t kept = std::min(size, sizeof bytes);
    return bytes & ~(UINT64_MAX << 4 * kept << 4 * kept);
  }

  static size_t place_of(uint32_t parent, std::string_view key, uint64_t start) {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    uint64_t hash = (start + parent) * kOdd;
    for (size_t at = sizeof start; at < key.size(); at += sizeof start)
      hash = ((hash ^ hash >> 32) +
              first_bytes(key.data() + std::min(at, key.size() - sizeof start), sizeof start)) *
             kOdd;
    return (hash ^ hash >> 32) * kOdd >> 32;
  }

  std::vector<Key> slots_;
  uint32_t objects_ = 1;
};

}  // namespace rowcast
