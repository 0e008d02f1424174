#include "infer/value_counts.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace rowcast {

inline void ValueCounts::add_short(TextKey key, uint64_t hash, uint64_t count) {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  while (slots_[at].count != 0 && slots_[at].key() != key) at = (at + 1) & mask;
  used_ += slots_[at].count == 0 ? 1 : 0;
  slots_[at] = {key.bits, key.size, slots_[at].count + count};
}

void ValueCounts::add_long(std::string_view value, uint64_t hash, uint64_t count) {
  const uint32_t number = long_values_.insert(value, hash);
  if (number == long_counts_.size()) long_counts_.push_back(0);
  long_counts_[number] += count;
}

void ValueCounts::make_room(size_t more) {
  size_t count = slots_.size();
  while (2 * (used_ + more) > count) count *= 2;
  if (count != slots_.size()) make_slots(count);
}

void ValueCounts::make_slots(size_t count) {
  const Buffer old_memory = std::exchange(memory_, Buffer(count * sizeof(Slot)));
  const std::span<const Slot> old =
      std::exchange(slots_, {reinterpret_cast<Slot*>(memory_.data()), count});
  std::ranges::uninitialized_fill(slots_, Slot{});
  used_ = 0;
  for (const Slot& slot : old) {
    if (slot.count != 0) add_short(slot.key(), slot.key().hash(), slot.count);
  }
}

void ValueCounts::add(const Texts& values) {
  // Prefetch in one pass and count in the next, so that the cache misses overlap.
  constexpr size_t kStretch = 64;
  std::array<TextKey, kStretch> keys;
  std::array<uint64_t, kStretch> hashes{};
  for (size_t first = 0; first < values.size(); first += kStretch) {
    const Texts some{values.views.subspan(first, std::min(kStretch, values.size() - first)),
                     values.store};
    make_room(kStretch);
    for (size_t i = 0; i < some.size(); ++i) {
      const TextKey key = keys[i] = TextKey(some[i]);
      if (key.is_whole()) {
        __builtin_prefetch(&slots_[(hashes[i] = key.hash()) & (slots_.size() - 1)]);
      } else {
        long_values_.prefetch(key.bits);
      }
    }
    for (size_t i = 0; i < some.size(); ++i) {
      keys[i].is_whole() ? add_short(keys[i], hashes[i], 1) : add_long(some[i], keys[i].bits, 1);
    }
  }
}

void ValueCounts::merge(const ValueCounts& other) {
  make_room(other.used_);
  for (const Slot& slot : other.slots_) {
    if (slot.count != 0) add_short(slot.key(), slot.key().hash(), slot.count);
  }
  for (size_t i = 0; i < other.long_counts_.size(); ++i)
    add_long(other.long_values_[i], fingerprint(other.long_values_[i]), other.long_counts_[i]);
}

uint64_t ValueCounts::least_count(VocabularyLimits limits) const {
  uint64_t least = std::max<uint64_t>(limits.min_count, 1);
  if (!limits.max_size) return least;
  std::array<size_t, 1024> values_with{};
  const auto tally = [&](uint64_t count) {
    ++values_with[std::min<uint64_t>(count, values_with.size() - 1)];
  };
  for (const Slot& slot : slots_) tally(slot.count);
  std::ranges::for_each(long_counts_, tally);
  size_t count = values_with.size() - 1;
  for (size_t values = 0; count > least && (values += values_with[count]) < *limits.max_size;)
    --count;
  return std::max<uint64_t>(count, least);
}

std::vector<std::string> ValueCounts::most_common(VocabularyLimits limits) const {
  // Most values tie on their count, and their first bytes settle that without a cache miss.
  struct Entry {
    uint64_t count;
    uint64_t prefix;
    std::string_view value;
  };
  std::vector<Entry> entries;
  const auto enter = [&](std::string_view value, uint64_t count) {
    uint64_t prefix = 0;
    value.copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
    entries.push_back({count, __builtin_bswap64(prefix), value});
  };
  const uint64_t least = least_count(limits);
  for (const Slot& slot : slots_) {
    if (slot.count >= least)
      enter({reinterpret_cast<const char*>(&slot.bits), slot.size}, slot.count);
  }
  for (size_t i = 0; i < long_counts_.size(); ++i) {
    if (long_counts_[i] >= least) enter(long_values_[i], long_counts_[i]);
  }
  const auto earlier = [](const Entry& a, const Entry& b) {
    return std::tie(b.count, a.prefix, a.value) < std::tie(a.count, b.prefix, b.value);
  };
  if (const size_t most = limits.max_size.value_or(SIZE_MAX); most < entries.size()) {
    std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(most), earlier);
    entries.resize(most);
  }
  std::ranges::sort(entries, earlier);
  std::vector<std::string> words;
  words.reserve(entries.size());
  for (const Entry& entry : entries) words.emplace_back(entry.value);
  return words;
}

}  // namespace rowcast
