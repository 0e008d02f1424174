#include "tokens/merges.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>

#include "base/interrupts.h"

namespace rowcast {
namespace {

// Looking at every pair for each merge is quadratic, and still quicker than a heap up to here.
constexpr size_t kLongestScanned = 128;
constexpr size_t kScanStep = 8;
constexpr uint64_t kEmptySlot = UINT64_MAX;

uint64_t pair_of(uint32_t left, uint32_t right) {
  return uint64_t{left} * Merges::kMostIds + right;
}

}  // namespace

Merges::Merges(const std::array<uint32_t, 256>& byte_ids, std::span<const Rule> by_rank)
    : byte_ids_(byte_ids),
      byte_ranks_(size_t{256} * 256, kNoRank),
      // Most pairs are absent, and a sparse table says so at its first slot.
      slots_(std::bit_ceil(3 * by_rank.size() + 2), kEmptySlot),
      shift_(64 - std::countr_zero(slots_.size())) {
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
  size_t at = pair * 0x9E3779B97F4A7C15 >> shift_;
  // One branch, since whether a pair is there cannot be predicted.
  while (std::min(slots_[at] >> 24 ^ pair, ~slots_[at]) != 0) at = (at + 1) & (slots_.size() - 1);
  return at;
}

uint32_t Merges::rank_of(uint32_t left, uint32_t right) const {
  return static_cast<uint32_t>(slots_[slot_of(pair_of(left, right))]) & kNoRank;
}

uint32_t* Merges::apply_by_scans(std::string_view word, uint32_t* out) const {
  constexpr int32_t kNoKey = kNoRank << 8;
  // Places count from 1, between two that stay empty. A key is a pair's rank, and then its place.
  std::array<uint32_t, kLongestScanned + 2> ids;
  std::array<uint8_t, kLongestScanned + 2> after;
  std::array<uint8_t, kLongestScanned + 2> before;
  std::array<int32_t, kLongestScanned + kScanStep> keys;
  const auto set_key = [&](size_t at, uint32_t rank) {
    keys[at] = static_cast<int32_t>(rank << 8 | at);
  };
  size_t count = 0;
  for (size_t previous = 0; const uint8_t byte : word) {
    if (byte_ids_[byte] == kNoId) continue;
    set_key(count, byte_ranks_[std::exchange(previous, byte) * 256 + byte]);
    ids[++count] = byte_ids_[byte];
    after[count] = static_cast<uint8_t>(count + 1);
    before[count] = static_cast<uint8_t>(count - 1);
  }
  keys[0] = kNoKey;
  std::fill_n(&keys[count], kScanStep, kNoKey);
  while (true) {
    int32_t best = kNoKey;
    for (size_t first = 0; first < count; first += kScanStep) {
      for (size_t i = 0; i < kScanStep; ++i) best = std::min(best, keys[first + i]);
    }
    if (best >= kNoKey) break;
    const size_t at = best & 0xFF;
    const size_t next = after[after[at]];
    ids[at] = merged_[best >> 8];
    keys[after[at]] = kNoKey;
    after[at] = static_cast<uint8_t>(next);
    before[next] = static_cast<uint8_t>(at);
    set_key(at, next <= count ? rank_of(ids[at], ids[next]) : kNoRank);
    if (before[at] != 0) set_key(before[at], rank_of(ids[before[at]], ids[at]));
  }
  for (size_t at = 1; at <= count; at = after[at]) *out++ = ids[at];
  return out;
}

uint32_t* Merges::apply_by_heap(std::string_view word, uint32_t* out) const {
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

uint32_t* Merges::apply(std::string_view word, uint32_t* out) const {
  return word.size() <= kLongestScanned ? apply_by_scans(word, out) : apply_by_heap(word, out);
}

}  // namespace rowcast
