// Text in Arrow's view layout. Its elements have one size, so threads can decode text straight
// into the rows of one batch, as they do numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace rowcast {

/// A size, and then the text if it is short. Otherwise four bytes of it, and its place in a
/// TextStore: a block in the low half of `rest`, and an offset in the high half.
struct TextView {
  static constexpr size_t kLongestInline = 12;

  /// Reads twelve bytes whatever the size, since a branch on the size would often be mispredicted.
  static TextView of(std::string_view text, uint64_t place) {
    static constexpr auto kMasks = [] {
      std::array<uint8_t, 2 * kLongestInline> masks{};
      for (size_t i = 0; i < kLongestInline; ++i) masks.at(i) = 0xFF;
      return masks;
    }();
    const uint8_t* mask = &kMasks[kLongestInline - std::min(text.size(), kLongestInline)];
    const uint64_t rest = load<uint64_t>(text.begin() + 4) & load<uint64_t>(mask + 4);
    const uint64_t if_long = 0 - uint64_t{text.size() > kLongestInline};
    return {static_cast<uint32_t>(text.size()), load<uint32_t>(text.begin()) & load<uint32_t>(mask),
            (rest & ~if_long) | (place & if_long)};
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

/// Owns the long texts of one column. Any thread may add to it, and it is read once all have ended.
class TextStore {
 public:
  struct Room {
    char* start = nullptr;
    uint64_t place = 0;  ///< As a TextView holds it.
  };

  Room allocate(size_t bytes);
  TextView add(std::string_view text);

  /// The text of a view that stays where it is. Arena::kSlack bytes after it may be read.
  std::string_view operator[](const TextView& view) const {
    const bool is_long = view.size > TextView::kLongestInline;
    const auto* own = reinterpret_cast<const char*>(&view.start);
    if (starts_.empty()) return {own, view.size};
    const char* kept = starts_[is_long ? static_cast<uint32_t>(view.rest) : 0];
    return {(is_long ? kept : own) + (is_long ? view.rest >> 32 : 0), view.size};
  }

  /// Where each block starts, and how much of it is used.
  [[nodiscard]] std::span<const char* const> starts() const { return starts_; }
  [[nodiscard]] std::span<const int64_t> sizes() const { return sizes_; }

 private:
  std::mutex mutex_;
  std::vector<Buffer> blocks_;
  std::vector<const char*> starts_;
  std::vector<int64_t> sizes_;
  size_t bytes_ = 0;
};

/// The texts of a column, which must outlive it.
struct Texts {
  [[nodiscard]] size_t size() const { return views.size(); }
  [[nodiscard]] bool empty() const { return views.empty(); }
  std::string_view operator[](size_t i) const { return (*store)[views[i]]; }

  std::span<const TextView> views;
  const TextStore* store;
};

}  // namespace rowcast
