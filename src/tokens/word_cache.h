// The ids of recent words, in bounded memory. Few words of a text are new, so few are merged.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "tokens/bpe.h"

namespace rowcast {

/// For one thread at a time.
class WordCache {
 public:
  static constexpr size_t kMostWords = 320;
  /// It may write so many ids past the end that it returns.
  static constexpr size_t kSlack = 4;

  explicit WordCache(const Bpe& bpe);

  /// Writes the ids of the words between these places, and returns their end. The text must be
  /// padded.
  uint32_t* write(const char* text, std::span<const uint32_t> edges, uint32_t* out);

 private:
  static constexpr size_t kLongestKey = 15;
  static constexpr uint32_t kMostInline = 3;

  /// A short word's bytes with its size in the last, or else a long word's hash and size.
  struct Key {
    uint64_t low = 0;
    uint64_t high = 0;

    bool operator==(const Key&) const = default;
  };
  /// If the word is long or has more ids, the first id is instead their place in `spill_`. A long
  /// word's bytes follow them there.
  struct Entry {
    Key key;
    std::array<uint32_t, kMostInline> ids{};
    uint32_t count = 0;
  };
  /// One cache line. The entry that was used last comes first.
  using Line = std::array<Entry, 2>;

  [[nodiscard]] Line& line_of(Key key) const;
  uint32_t* write_slowly(std::string_view word, Key key, uint32_t* out);
  uint32_t* merge(std::string_view word, uint32_t* out) const;
  void clear();

  const Bpe& bpe_;
  Buffer memory_;  ///< Huge pages, since look-ups go anywhere.
  Line* lines_;
  std::vector<uint32_t> spill_;
};

}  // namespace rowcast
