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

/// Arrow's 16-byte string view. Short text is stored inline after the size. Longer text has its
/// first four bytes in `start`, and its place in a TextStore in `rest`: the block in the low half,
/// and the offset in the high half.
struct TextView {
  static constexpr size_t kLongestInline = 12;

  /// Reads sixteen bytes whatever the size, since a branch on the size would often be mispredicted.
  /// For a long text, the caller must then set `rest`.
  void set(std::string_view text) {
    using Words __attribute__((vector_size(16))) = uint32_t;
    // For each size, the bytes that the view keeps.
    alignas(16) static constexpr auto kMasks = [] {
      std::array<std::array<uint8_t, 16>, kLongestInline + 2> masks{};
      for (size_t size = 0; size < masks.size(); ++size)
        std::fill_n(masks.at(size).begin(), size > kLongestInline ? 4 : size, 0xFF);
      return masks;
    }();
    Words words;
    Words mask;
    std::memcpy(&words, text.begin(), sizeof words);
    std::memcpy(&mask, &kMasks[std::min(text.size(), kLongestInline + 1)], sizeof mask);
    words = __builtin_shufflevector(words & mask, Words{}, 4, 0, 1, 2) |
            Words{static_cast<uint32_t>(text.size())};
    std::memcpy(this, &words, sizeof words);
  }

  bool operator==(const TextView&) const = default;

  uint32_t size;
  uint32_t start;
  uint64_t rest;
};

static_assert(sizeof(TextView) == sizeof(std::string_view));

/// Owns the long texts of one column. Any thread may add to it, but it may be read only after all
/// of them have finished.
class TextStore {
 public:
  struct Room {
    char* start = nullptr;
    uint64_t place = 0;  ///< As a TextView holds it.
  };

  Room allocate(size_t bytes);
  TextView add(std::string_view text);

  /// The view's text. Short text lies in the view itself, which must therefore outlive the result.
  /// Arena::kSlack bytes after the text may be read.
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

/// A view of a text column. The column must outlive it.
struct Texts {
  [[nodiscard]] size_t size() const { return views.size(); }
  [[nodiscard]] bool empty() const { return views.empty(); }
  std::string_view operator[](size_t i) const { return (*store)[views[i]]; }

  std::span<const TextView> views;
  const TextStore* store;
};

}  // namespace rowcast
