#include "tokens/word_cache.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/text_key.h"

namespace rowcast {
namespace {

constexpr int kLineBits = 17;
constexpr size_t kMostSpilled = size_t{2} << 20;
// A longer word seldom comes again.
constexpr size_t kLongestCachedWord = 512;

}  // namespace

WordCache::WordCache(const Bpe& bpe)
    : bpe_(bpe),
      memory_(sizeof(Line) << kLineBits),
      lines_(reinterpret_cast<Line*>(memory_.data())) {
  spill_.reserve(kMostSpilled + 2 * kLongestCachedWord);
  clear();
}

void WordCache::clear() {
  std::uninitialized_fill_n(lines_, size_t{1} << kLineBits, Line());
  spill_.clear();
}

WordCache::Line& WordCache::line_of(Key key) const {
  return lines_[(key.low * 0x9E3779B97F4A7C15 + key.high * 0xC2B2AE3D27D4EB4F) >> (64 - kLineBits)];
}

uint32_t* WordCache::merge(std::string_view word, uint32_t* out) const {
  if (!bpe_.whole_words.empty()) {
    if (const auto whole = bpe_.whole_words.find(std::string(word));
        whole != bpe_.whole_words.end()) {
      *out = whole->second;
      return out + 1;
    }
  }
  return bpe_.merges.apply(word, out);
}

uint32_t* WordCache::write_slowly(std::string_view word, Key key, uint32_t* out) {
  if (word.size() > kLongestCachedWord) return merge(word, out);
  const bool is_long = word.size() > kLongestKey;
  if (is_long) key = {fingerprint(word), ~word.size()};
  Line& line = line_of(key);
  if (line[1].key == key) std::swap(line[0], line[1]);
  if (const Entry& entry = line[0]; entry.key == key) {
    const uint32_t* const ids =
        is_long || entry.count > kMostInline ? &spill_[entry.ids[0]] : entry.ids.data();
    if (!is_long || std::memcmp(ids + entry.count, word.data(), word.size()) == 0)
      return std::copy_n(ids, entry.count, out);
  }
  if (spill_.size() > kMostSpilled) clear();
  uint32_t* const end = merge(word, out);
  Entry entry{.key = key, .count = static_cast<uint32_t>(end - out)};
  if (is_long || entry.count > kMostInline) {
    entry.ids[0] = static_cast<uint32_t>(spill_.size());
    spill_.insert(spill_.end(), out, end);
  } else {
    std::copy(out, end, entry.ids.begin());
  }
  if (is_long) {
    const size_t known = spill_.size();
    spill_.resize(known + word.size() / sizeof(uint32_t) + 1);
    std::memcpy(&spill_[known], word.data(), word.size());
  }
  line[1] = std::exchange(line[0], entry);
  return end;
}

uint32_t* WordCache::write(const char* text, std::span<const uint32_t> edges, uint32_t* out) {
  // For each size, the bits that are kept and those that are set. A long word gets a key that no
  // entry has.
  static constexpr auto kMasks = [] {
    std::array<std::pair<Key, Key>, kLongestKey + 2> masks{};
    for (size_t size = 0; size < masks.size(); ++size) {
      auto& [kept, set] = masks.at(size);
      for (size_t i = 0; size <= kLongestKey && i < size; ++i)
        (i < 8 ? kept.low : kept.high) |= uint64_t{0xFF} << i % 8 * 8;
      set.high = size << 56;
    }
    return masks;
  }();
  // Two passes, so that the lines of many words are on their way at once.
  std::array<std::array<uint64_t, 2>, kMostWords> keys;
  std::array<const Entry*, kMostWords> entries;
  const size_t count = edges.size() - 1;
  for (size_t i = 0; i < count; ++i) {
    const auto& [kept, set] = kMasks[std::min<size_t>(edges[i + 1] - edges[i], kLongestKey + 1)];
    Key key;
    std::memcpy(&key.low, text + edges[i], sizeof key.low);
    std::memcpy(&key.high, text + edges[i] + sizeof key.low, sizeof key.high);
    key = {key.low & kept.low, (key.high & kept.high) | set.high};
    keys[i] = {key.low, key.high};
    __builtin_prefetch(entries[i] = line_of(key).data());
  }
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = *entries[i];
    const auto [low, high] = keys[i];
    if (((entry.key.low ^ low) | (entry.key.high ^ high) | entry.count / (kMostInline + 1)) == 0)
        [[likely]] {
      const uint32_t ids = entry.count;
      std::memcpy(out, reinterpret_cast<const char*>(&entry) + sizeof(Key), kSlack * sizeof *out);
      out += ids;
    } else {
      out = write_slowly({text + edges[i], text + edges[i + 1]}, {low, high}, out);
    }
  }
  return out;
}

}  // namespace rowcast
