#include "base/word_table.h"

#include <farmhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "base/fork_safe.h"
#include "base/text.h"

namespace rowcast {
namespace {

// A TensorFlow graph may have to carry the vocabulary, and is limited to 2 GiB.
constexpr size_t kLargestPacked = size_t{2000} << 20;
constexpr size_t kCountSize = sizeof(uint32_t);

std::atomic<WordTable::Finder> other_finder = nullptr;

auto& all_tables() {
  static auto& tables = *new std::map<std::string, std::weak_ptr<const WordTable>, std::less<>>;
  return tables;
}

std::string key_of(std::string_view packed) {
  const util::uint128_t print = util::Fingerprint128(packed.data(), packed.size());
  std::array<char, 33> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64,
                util::Uint128High64(print), util::Uint128Low64(print));
  return digits.data();
}

void append_count(GrowingBuffer& buffer, size_t count) {
  std::memcpy(buffer.extend(kCountSize), &count, kCountSize);
}

}  // namespace

void WordTable::Builder::add(std::string_view word) {
  if (text_.bytes().size() + ends_.bytes().size() + word.size() > kLargestPacked)
    throw std::invalid_argument(
        "the vocabulary is over the limit of 2,000 MiB, at 4 bytes more than each word; use Hash");
  std::ranges::copy(word, text_.extend(word.size()));
  append_count(ends_, text_.bytes().size());
}

WordTable::Shared WordTable::Builder::finish() && {
  const size_t size = ends_.bytes().size() / kCountSize;
  append_count(ends_, size);
  std::ranges::copy(ends_.bytes(), text_.extend(ends_.bytes().size()));
  ends_ = {};
  const std::string key = key_of(text_.bytes());
  if (Shared known = held(key)) return known;
  Shared made(new WordTable(std::move(text_), size, key));
  const std::scoped_lock lock(fork_safe_mutex<WordTable>());
  // Sweep expired entries only when the size is a power of two, to keep the total cost linear.
  if (std::has_single_bit(all_tables().size()))
    std::erase_if(all_tables(), [](const auto& entry) { return entry.second.expired(); });
  all_tables()[key] = made;
  return made;
}

WordTable::Shared WordTable::of_lines(std::string_view text) {
  Builder builder;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size();) {
    const size_t end = std::find_if(text.begin() + at, text.end(), is_line_end) - text.begin();
    builder.add(text.substr(at, end - at));
    at = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return std::move(builder).finish();
}

WordTable::Shared WordTable::unpack(std::string_view packed) {
  const auto count_at = [&](size_t at) {
    uint32_t count = 0;
    std::memcpy(&count, &packed[at], kCountSize);
    return size_t{count};
  };
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("a vocabulary in the graph is damaged");
  };
  require(packed.size() >= kCountSize);
  const size_t last = packed.size() - kCountSize;
  require(count_at(last) * kCountSize <= last);
  const size_t text = last - count_at(last) * kCountSize;
  Builder builder;
  for (size_t at = text, start = 0; at < last; start = count_at(at), at += kCountSize) {
    require(start <= count_at(at) && count_at(at) <= text);
    builder.add(packed.substr(start, count_at(at) - start));
  }
  return std::move(builder).finish();
}

WordTable::Shared WordTable::held(std::string_view key) {
  if (const Finder finder = other_finder) {
    if (Shared table = finder(key)) return table;
  }
  const std::scoped_lock lock(fork_safe_mutex<WordTable>());
  const auto found = all_tables().find(key);
  return found == all_tables().end() ? nullptr : found->second.lock();
}

void WordTable::also_find_with(Finder finder) { other_finder = finder; }

void WordTable::attach(std::unique_ptr<Attachment> made) const {
  const Attachment* const own = made.release();
  if (const Attachment* none = nullptr; !attachment_.compare_exchange_strong(none, own)) delete own;
}

WordTable::WordTable(GrowingBuffer packed, size_t size, std::string key)
    : packed_(std::move(packed)),
      size_(size),
      ends_(packed_.bytes().end() - (size + 1) * kCountSize),
      key_(std::move(key)) {
  // A large table gets a higher load factor. It misses the cache anyway, and the next slot is
  // usually in the same cache line.
  const size_t count = std::bit_ceil(size + 8 + (size < 1'000'000 ? size : size / 2));
  memory_ = Buffer(count * sizeof(Slot));
  slots_ = {reinterpret_cast<Slot*>(memory_.data()), count};
  std::ranges::uninitialized_fill(slots_, Slot());
  std::array<uint64_t, 32> hashes{};
  for (size_t first = 0; first < size; first += hashes.size()) {
    const size_t some = std::min(hashes.size(), size - first);
    for (size_t i = 0; i < some; ++i) prefetch(hashes[i] = fingerprint((*this)[first + i]));
    for (size_t i = 0; i < some; ++i) {
      const std::string_view word = (*this)[first + i];
      Slot& slot = slots_[slot_of(word, hashes[i])];
      if (slot.number != kAbsent && !repeated_) repeated_ = word;
      slot = {bits_of(word, hashes[i]), static_cast<uint32_t>(word.size()),
              static_cast<uint32_t>(first + i)};
    }
  }
}

}  // namespace rowcast
