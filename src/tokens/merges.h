// Byte-pair encoding: a word's tokens merge, the pair of lowest rank first.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace rowcast {

class Merges {
 public:
  struct Rule {
    uint32_t left;
    uint32_t right;
    uint32_t merged;
  };

  /// The last id is reserved for the edges of a word.
  static constexpr uint32_t kMostIds = 1 << 20;
  static constexpr uint32_t kMostRules = (1 << 23) - 1;
  static constexpr uint32_t kNoId = UINT32_MAX;
  /// Scanning every pair for each merge is quadratic, but beats a heap up to this many bytes.
  static constexpr size_t kLongestShort = 128;
  static constexpr size_t kMostAtOnce = 32;

  /// A short word's tokens, as a linked list. Positions count from 1, between two edge sentinels.
  struct Word {
    static constexpr size_t kScanned = 16;

    /// Writes the word's ids, and returns their end.
    uint32_t* write(uint32_t* out) const {
      for (size_t at = 1; at <= count; at = after[at]) *out++ = ids[at];
      return out;
    }

    size_t count;
    std::array<int32_t, kLongestShort + kScanned> keys;  ///< Each pair's rank << 8 | position.
    std::array<uint32_t, kLongestShort + 2> ids;
    std::array<uint8_t, kLongestShort + 2> after;
    std::array<uint8_t, kLongestShort + 2> before;
  };

  Merges() = default;
  /// A byte with no id is dropped, as Hugging Face's tokenizers drop it.
  Merges(const std::array<uint32_t, 256>& byte_ids, std::span<const Rule> by_rank);

  /// Gives the word a token for each byte.
  void start(std::string_view bytes, Word& word) const;
  /// Applies all merges. Each waits for the previous one's look-up, so the words are interleaved.
  void finish(std::span<Word> words) const;
  /// Merges a word of any length. Writes at most one id per byte, and returns their end.
  uint32_t* merge_long(std::string_view word, uint32_t* out) const;

 private:
  static constexpr uint32_t kNoRank = kMostRules;

  [[nodiscard]] size_t home_of(uint64_t pair) const { return pair * 0x9E3779B97F4A7C15 >> shift_; }
  [[nodiscard]] size_t slot_of(uint64_t pair) const;
  [[nodiscard]] uint32_t rank_of(uint32_t left, uint32_t right) const;

  std::array<uint32_t, 256> byte_ids_{};
  std::vector<uint32_t> byte_ranks_;  ///< The rank of each pair of bytes.
  Buffer memory_;                     ///< Huge pages, since look-ups are random.
  std::span<uint64_t> slots_;         ///< A hash table. Each slot is pair << 24 | rank.
  int shift_ = 0;
  std::vector<uint32_t> merged_;  ///< The merged token's id, by rank.
};

}  // namespace rowcast
