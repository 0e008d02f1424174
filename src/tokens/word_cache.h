// The ids of recent words, in bounded memory. Few words of a text are new, so few are merged.
//
// A new word leaves a hole in the output, and waits until several can be merged together.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "tokens/bpe.h"

namespace rowcast {

/// Only one thread may use it at a time.
class WordCache {
 public:
  static constexpr size_t kMostWords = 320;
  /// The output needs room for one id per byte, plus this many.
  static constexpr size_t kSlack = 16;

  explicit WordCache(const Bpe& bpe);

  /// Writes the ids of the words between consecutive `edges`, and returns their end. The text must
  /// be padded UTF-8, and must stay valid until `fill_holes`.
  uint32_t* write(const char* text, std::span<const uint32_t> edges, uint32_t* out);
  /// Completes what `write` has written up to `end`, and returns the new end.
  uint32_t* fill_holes(uint32_t* end);

 private:
  static constexpr size_t kLongestKey = 16;
  static constexpr uint32_t kMostInline = 3;
  static constexpr uint32_t kWaiting = UINT32_MAX;

  /// A short word's bytes, padded with 0xFF, which UTF-8 never has. For a long word, its hash and
  /// size.
  struct Key {
    uint64_t low;
    uint64_t high;

    bool operator==(const Key&) const = default;
  };
  /// If the word is long or has over kMostInline ids, `ids[0]` is the offset of its ids in
  /// `spill_`, where a long word's bytes follow them. If `count` is kWaiting, `ids[0]` is the
  /// word's index in `waiting_`.
  struct Entry {
    Key key{UINT64_MAX, 0};
    std::array<uint32_t, kMostInline> ids{};
    uint32_t count = 0;
  };
  /// One cache line. The entry that was used last comes first.
  using Line = std::array<Entry, 2>;
  struct Waiting {
    std::string_view word;
    Key key;
  };
  struct Hole {
    uint32_t* start;
    size_t waiting;
  };

  [[nodiscard]] Line& line_of(Key key) const;
  /// Returns the first entry of the key's line: the key's own, or else the one to evict.
  Entry& move_to_front(Key key);
  uint32_t* write_slowly(std::string_view word, Key key, uint32_t* out);
  void store(std::string_view word, Key key, std::span<const uint32_t> ids);
  void clear();

  const Bpe& bpe_;
  Buffer memory_;  ///< Huge pages, since look-ups are random.
  Line* lines_;
  PooledVector<uint32_t> spill_;
  size_t spilled_ = 0;
  std::vector<Waiting> waiting_;
  std::array<Merges::Word, Merges::kMostAtOnce> merging_{};
  std::vector<Hole> holes_;
};

}  // namespace rowcast
