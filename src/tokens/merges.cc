#include "tokens/merges.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>

#include "base/interrupts.h"

namespace rowcast {
namespace {

constexpr uint32_t kEdge = Merges::kMostIds - 1;
constexpr int32_t kNoKey = Merges::kMostRules << 8;
constexpr uint64_t kEmptySlot = UINT64_MAX;

uint64_t pair_of(uint32_t left, uint32_t right) {
  return uint64_t{left} * Merges::kMostIds + right;
}

int32_t key_of(uint32_t rank, size_t at) { return static_cast<int32_t>(rank << 8 | at); }

int32_t least_key(const Merges::Word& word) {
  int32_t least = kNoKey;
  for (size_t first = 0; first < word.count; first += Merges::Word::kScanned) {
    for (size_t i = 0; i < Merges::Word::kScanned; ++i)
      least = std::min(least, word.keys[first + i]);
  }
  return least;
}

}  // namespace

Merges::Merges(const std::array<uint32_t, 256>& byte_ids, std::span<const Rule> by_rank)
    : byte_ids_(byte_ids),
      byte_ranks_(size_t{256} * 256, kNoRank),
      // Most pairs are absent, and a sparse table shows that at the first probe.
      memory_(std::bit_ceil(3 * by_rank.size() + 2) * sizeof(uint64_t)),
      slots_(reinterpret_cast<uint64_t*>(memory_.data()), std::bit_ceil(3 * by_rank.size() + 2)),
      shift_(64 - std::countr_zero(slots_.size())) {
  std::ranges::fill(slots_, kEmptySlot);
  for (const auto& [left, right, merged] : by_rank) {
    slots_[slot_of(pair_of(left, right))] = pair_of(left, right) << 24 | merged_.size();
    merged_.push_back(merged);
  }
  for (size_t pair = 0; pair < byte_ranks_.size(); ++pair) {
    const auto [left, right] = std::pair(byte_ids_[pair / 256], byte_ids_[pair % 256]);
    if (left != kNoId && right != kNoId) byte_ranks_[pair] = rank_of(left, right);
  }
}

size_t Merges::slot_of(uint64_t pair) const {
  size_t at = home_of(pair);
  // Test for a match or an empty slot in one branch, since a hit cannot be predicted.
  while (std::min(slots_[at] >> 24 ^ pair, ~slots_[at]) != 0) at = (at + 1) & (slots_.size() - 1);
  return at;
}

uint32_t Merges::rank_of(uint32_t left, uint32_t right) const {
  return static_cast<uint32_t>(slots_[slot_of(pair_of(left, right))]) & kNoRank;
}

void Merges::start(std::string_view bytes, Word& word) const {
  size_t count = 0;
  for (size_t previous = 0; const uint8_t byte : bytes) {
    if (byte_ids_[byte] == kNoId) continue;
    word.keys[count] = key_of(byte_ranks_[std::exchange(previous, byte) * 256 + byte], count);
    word.ids[++count] = byte_ids_[byte];
    word.after[count] = static_cast<uint8_t>(count + 1);
    word.before[count] = static_cast<uint8_t>(count - 1);
  }
  word.count = count;
  word.ids[0] = word.ids[count + 1] = kEdge;
  word.keys[0] = kNoKey;
  std::fill_n(&word.keys[count], Word::kScanned, kNoKey);
}

void Merges::finish(std::span<Word> words) const {
  struct Turn {
    Word* word;
    int32_t key;
  };
  std::array<Turn, kMostAtOnce> turns;
  std::ranges::transform(words, turns.begin(), [](Word& word) { return Turn{&word, 0}; });
  // Use three passes, so that one word's prefetches complete while the others are processed.
  for (size_t count = words.size(); count != 0;) {
    for (const Turn& turn : std::span(turns).first(std::exchange(count, 0))) {
      const int32_t key = least_key(*turn.word);
      turns[count] = {turn.word, key};
      count += key < kNoKey ? 1 : 0;
    }
    for (const auto& [word, key] : std::span(turns).first(count)) {
      const size_t at = key & 0xFF;
      const uint8_t next = word->after[word->after[at]];
      const uint32_t id = word->ids[at] = merged_[key >> 8];
      word->keys[std::exchange(word->after[at], next)] = kNoKey;
      word->before[next] = static_cast<uint8_t>(at);
      __builtin_prefetch(&slots_[home_of(pair_of(id, word->ids[next]))]);
      __builtin_prefetch(&slots_[home_of(pair_of(word->ids[word->before[at]], id))]);
    }
    for (const auto& [word, key] : std::span(turns).first(count)) {
      const size_t at = key & 0xFF;
      const size_t before = word->before[at];
      word->keys[at] = key_of(rank_of(word->ids[at], word->ids[word->after[at]]), at);
      word->keys[before] = key_of(rank_of(word->ids[before], word->ids[at]), before);
    }
  }
}

uint32_t* Merges::merge_long(std::string_view word, uint32_t* out) const {
  struct Link {
    uint32_t before;
    uint32_t after;
    uint32_t rank;  ///< Of the pair that it starts.
  };
  uint32_t* const ids = out;
  uint32_t count = 0;
  for (const uint8_t byte : word) {
    if (byte_ids_[byte] != kNoId) ids[count++] = byte_ids_[byte];
  }
  std::vector<Link> links(count + 1);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> pairs;
  const auto offer = [&](uint32_t at) {
    Link& link = links[at];
    link.rank = link.after < count ? rank_of(ids[at], ids[link.after]) : kNoRank;
    if (link.rank != kNoRank) pairs.push(uint64_t{link.rank} << 32 | at);
  };
  for (uint32_t at = 0; at < count; ++at) {
    links[at] = {at - 1, at + 1};
    offer(at);
  }
  for (uint16_t turn = 0; !pairs.empty();) {
    if (++turn == 0) InterruptCheck::check();
    const auto [rank, at] = std::pair<uint32_t, uint32_t>(pairs.top() >> 32, pairs.top());
    pairs.pop();
    Link& link = links[at];
    if (link.rank != rank) continue;
    ids[at] = merged_[rank];
    links[link.after].rank = kNoRank;
    link.after = links[link.after].after;
    links[link.after].before = at;
    offer(at);
    if (at != 0) offer(link.before);
  }
  for (uint32_t at = 0; at < count; at = links[at].after) *out++ = ids[at];
  return out;
}

}  // namespace rowcast
