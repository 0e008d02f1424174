// Byte-pair encoding of one word: its bytes' tokens merge, the pair of lowest rank first.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rowcast {

class Merges {
 public:
  struct Rule {
    uint32_t left;
    uint32_t right;
    uint32_t merged;
  };

  static constexpr uint32_t kMostIds = 1 << 20;
  static constexpr uint32_t kMostRules = (1 << 23) - 1;
  static constexpr uint32_t kNoId = UINT32_MAX;

  Merges() = default;
  /// A byte with no id is dropped, as Hugging Face's tokenizers drop it.
  Merges(const std::array<uint32_t, 256>& byte_ids, std::span<const Rule> by_rank);

  /// Writes at most an id for each byte, and returns their end.
  uint32_t* apply(std::string_view word, uint32_t* out) const;

 private:
  static constexpr uint32_t kNoRank = kMostRules;

  [[nodiscard]] size_t slot_of(uint64_t pair) const;
  [[nodiscard]] uint32_t rank_of(uint32_t left, uint32_t right) const;
  uint32_t* apply_by_scans(std::string_view word, uint32_t* out) const;
  uint32_t* apply_by_heap(std::string_view word, uint32_t* out) const;

  std::array<uint32_t, 256> byte_ids_{};
  std::vector<uint32_t> byte_ranks_;  ///< For each two bytes.
  std::vector<uint64_t> slots_;       ///< A pair in 40 bits, and then its rank.
  int shift_ = 0;
  std::vector<uint32_t> merged_;  ///< By rank.
};

}  // namespace rowcast
