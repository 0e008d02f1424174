// Text as an element of Arrow's view types, which is as large as a string_view.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace rowcast {

/// The size, and then the text if it is short. Otherwise four bytes of it and, until the table
/// numbers its buffers, its address.
struct TextView {
  static constexpr size_t kLongestInline = 12;
  /// In `rest` of a view of no bytes: it is JSON's "", which is no null.
  static constexpr uint64_t kWritten = 1;

  /// Twelve bytes are read whatever the size. `kept` is where a long text stays.
  static TextView of(std::string_view text, const char* kept) {
    static constexpr auto kMasks = [] {
      std::array<uint8_t, 2 * kLongestInline> masks{};
      for (size_t i = 0; i < kLongestInline; ++i) masks.at(i) = 0xFF;
      return masks;
    }();
    const bool is_long = text.size() > kLongestInline;
    const uint8_t* mask = &kMasks[kLongestInline - std::min(text.size(), kLongestInline)];
    const uint64_t rest = load<uint64_t>(text.begin() + 4) & load<uint64_t>(mask + 4);
    const uint64_t if_long = 0 - uint64_t{is_long};
    return {static_cast<uint32_t>(text.size()), load<uint32_t>(text.begin()) & load<uint32_t>(mask),
            (rest & ~if_long) | (reinterpret_cast<uintptr_t>(kept) & if_long)};
  }

  uint32_t size;
  uint32_t start;
  uint64_t rest;

 private:
  template <class T>
  static T load(const void* from) {
    T value = 0;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
};

static_assert(sizeof(TextView) == sizeof(std::string_view));

}  // namespace rowcast
