#include "tokens/word_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "base/text_key.h"

namespace rowcast {
namespace {

#ifdef ROWCAST_SMALL_CACHE
// A fuzzer's short inputs would never fill the real cache, and clearing it would take most of a
// run.
constexpr int kLineBits = 4;
constexpr size_t kMostSpilled = 128;
#else
constexpr int kLineBits = 17;
constexpr size_t kMostSpilled = size_t{2} << 20;
#endif
constexpr size_t kMostHoles = 256;
// Longer words seldom recur.
constexpr size_t kLongestCachedWord = 512;

}  // namespace

WordCache::WordCache(const Bpe& bpe)
    : bpe_(bpe),
      memory_(sizeof(Line) << kLineBits),
      lines_(reinterpret_cast<Line*>(memory_.data())),
      spill_(kMostSpilled + 2 * kLongestCachedWord) {
  waiting_.reserve(Merges::kMostAtOnce);
  holes_.reserve(kMostHoles);
  clear();
}

void WordCache::clear() {
  std::uninitialized_fill_n(lines_, size_t{1} << kLineBits, Line());
  spilled_ = 0;
}

WordCache::Line& WordCache::line_of(Key key) const {
  return lines_[(key.low + std::rotl(key.high, 29)) * 0x9E3779B97F4A7C15 >> (64 - kLineBits)];
}

WordCache::Entry& WordCache::move_to_front(Key key) {
  Line& line = line_of(key);
  if (line[0].key != key) std::swap(line[0], line[1]);
  return line[0];
}

void WordCache::store(std::string_view word, Key key, std::span<const uint32_t> ids) {
  if (spilled_ > kMostSpilled) clear();
  Entry& entry = move_to_front(key) = {.key = key, .count = static_cast<uint32_t>(ids.size())};
  const bool is_long = word.size() > kLongestKey;
  if (!is_long && ids.size() <= kMostInline) {
    std::ranges::copy(ids, entry.ids.begin());
    return;
  }
  entry.ids[0] = static_cast<uint32_t>(spilled_);
  std::ranges::copy(ids, &spill_[std::exchange(spilled_, spilled_ + ids.size())]);
  if (!is_long) return;
  std::memcpy(&spill_[spilled_], word.data(), word.size());
  spilled_ += word.size() / sizeof(uint32_t) + 1;
}

uint32_t* WordCache::fill_holes(uint32_t* end) {
  if (holes_.empty()) return end;
  bpe_.merges.finish(std::span(merging_).first(waiting_.size()));
  uint32_t* out = holes_[0].start;
  for (size_t i = 0, stored = 0; i < holes_.size(); ++i) {
    const auto& [start, number] = holes_[i];
    const auto& [word, key] = waiting_[number];
    uint32_t* const first = std::exchange(out, merging_[number].write(out));
    if (number == stored) {
      store(word, key, {first, out});
      ++stored;
    }
    const std::span rest(start + word.size(), i + 1 < holes_.size() ? holes_[i + 1].start : end);
    std::memmove(out, rest.data(), rest.size_bytes());
    out += rest.size();
  }
  holes_.clear();
  waiting_.clear();
  return out;
}

uint32_t* WordCache::write_slowly(std::string_view word, Key key, uint32_t* out) {
  if (waiting_.size() == Merges::kMostAtOnce || holes_.size() == kMostHoles) out = fill_holes(out);
  const bool is_long = word.size() > kLongestKey;
  if (is_long) key = {fingerprint(word), 0xFF | word.size() << 8};
  Entry& entry = move_to_front(key);
  if (entry.key == key && entry.count != kWaiting) {
    const uint32_t* const ids =
        is_long || entry.count > kMostInline ? &spill_[entry.ids[0]] : entry.ids.data();
    if (!is_long || std::memcmp(ids + entry.count, word.data(), word.size()) == 0)
      return std::copy_n(ids, entry.count, out);
  } else if (entry.key == key && waiting_[entry.ids[0]].word == word) {
    holes_.push_back({out, entry.ids[0]});
    return out + word.size();
  }
  const auto& wholes = bpe_.whole_words;
  if (const auto whole = wholes.empty() ? wholes.end() : wholes.find(std::string(word));
      whole != wholes.end() || word.size() > Merges::kLongestShort) {
    // Nothing may be left waiting if the merging is interrupted, or the cache cleared.
    out = fill_holes(out);
    uint32_t* const end = whole != wholes.end() ? std::fill_n(out, 1, whole->second)
                                                : bpe_.merges.merge_long(word, out);
    if (word.size() <= kLongestCachedWord) store(word, key, {out, end});
    return end;
  }
  entry = {key, {static_cast<uint32_t>(waiting_.size())}, kWaiting};
  bpe_.merges.start(word, merging_[waiting_.size()]);
  holes_.push_back({out, waiting_.size()});
  waiting_.push_back({word, key});
  return out + word.size();
}

uint32_t* WordCache::write(const char* text, std::span<const uint32_t> edges, uint32_t* out) {
  // For each size, a mask of the bytes after the word. A long word gets a key that no entry has.
  static constexpr auto kFillers = [] {
    std::array<Key, kLongestKey + 2> fillers{};
    for (size_t size = 0; size < fillers.size(); ++size) {
      for (size_t i = size % (kLongestKey + 1); i < kLongestKey; ++i)
        (i < 8 ? fillers.at(size).low : fillers.at(size).high) |= uint64_t{0xFF} << i % 8 * 8;
    }
    return fillers;
  }();
  // Use two passes, so that the cache lines of many words are prefetched at once.
  std::array<uint64_t, kMostWords> lows;
  std::array<uint64_t, kMostWords> highs;
  std::array<const Entry*, kMostWords> entries;
  const size_t count = edges.size() - 1;
  for (size_t i = 0; i < count; ++i) {
    const Key filler = kFillers[std::min<size_t>(edges[i + 1] - edges[i], kLongestKey + 1)];
    Key key{};
    std::memcpy(&key.low, text + edges[i], sizeof key.low);
    std::memcpy(&key.high, text + edges[i] + sizeof key.low, sizeof key.high);
    key = {lows[i] = key.low | filler.low, highs[i] = key.high | filler.high};
    __builtin_prefetch(entries[i] = line_of(key).data());
  }
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = *entries[i];
    const uint32_t ids = entry.count;
    const uint64_t difference = (entry.key.low ^ lows[i]) | (entry.key.high ^ highs[i]);
    if ((difference | ids / (kMostInline + 1)) == 0) [[likely]] {
      std::memcpy(out, reinterpret_cast<const char*>(&entry) + sizeof(Key),
                  sizeof(Entry) - sizeof(Key));
      out += ids;
    } else if (difference == 0 && ids != kWaiting) {
      // A short word has at most kSlack ids, and a fixed-size copy needs no call.
      std::memcpy(out, &spill_[entry.ids[0]], kSlack * sizeof *out);
      out += ids;
    } else {
      out = write_slowly({text + edges[i], text + edges[i + 1]}, {lows[i], highs[i]}, out);
    }
  }
  return out;
}

}  // namespace rowcast
