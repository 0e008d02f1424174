#include "index/marks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

namespace rowcast {
namespace {

// std::popcount is a library call unless the build targets a CPU with that instruction.
uint64_t ones_in(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

// The bits of the last word that come before `end`.
uint64_t last_bits(size_t end) { return UINT64_MAX >> (0 - end) % 64; }

template <class WordAt>
uint64_t count_between(size_t from, size_t to, WordAt word_at) {
  if (from == to) return 0;
  uint64_t count = 0;
  uint64_t wanted = UINT64_MAX << from % 64;
  size_t word = from / 64;
  for (; word < (to - 1) / 64; ++word, wanted = UINT64_MAX)
    count += ones_in(word_at(word) & wanted);
  return count + ones_in(word_at(word) & wanted & last_bits(to));
}

void keep_first(std::span<uint64_t> plane, uint64_t count) {
  for (uint64_t& word : plane) {
    if (count == 0) word = 0;
    while (ones_in(word) > count) word &= ~std::bit_floor(word);
    count -= ones_in(word);
  }
}

}  // namespace

size_t Marks::stratum_of(size_t record) const {
  size_t stratum = 0;
  for (size_t bit = 0; bit < marking.stratum_bits; ++bit)
    stratum |= size_t{has(1 + bit, record)} << bit;
  return stratum;
}

uint64_t Marks::count(size_t from, size_t to) const {
  return count_between(from, to, [&](size_t word) { return words[word]; });
}

uint64_t Marks::count(size_t from, size_t to, size_t stratum) const {
  return count_between(from, to, [&](size_t word) {
    uint64_t bits = words[word];
    for (size_t bit = 0; bit < marking.stratum_bits; ++bit)
      bits &= words[(1 + bit) * stride + word] ^ ((stratum >> bit & 1) - 1);
    return bits;
  });
}

void Marks::slice(size_t from, size_t to, std::vector<uint64_t>& out) const {
  for (size_t number = 0; number < marking.planes(); ++number) {
    const std::span<const uint64_t> own = plane(number);
    for (size_t at = from; at < to; at += 64) {
      const uint64_t next = at / 64 + 1 < stride ? own[at / 64 + 1] : 0;
      out.push_back(own[at / 64] >> at % 64 | next << 1 << (63 - at % 64));
    }
    out.back() &= last_bits(to - from);
  }
}

Marks unpack_marks(std::string_view payload, Marking marking, size_t records, uint64_t most_kept,
                   std::vector<uint64_t>& storage) {
  const size_t stride = words_for(records);
  // The extra plane is scratch space for the split's marks.
  storage.resize((marking.planes() + 1) * stride);
  const auto plane = [&](size_t number) {
    return std::span(storage).subspan(number * stride, stride);
  };
  const auto load = [&](size_t number) {
    std::memcpy(plane(number).data(), payload.data(), plane(number).size_bytes());
    payload.remove_prefix(plane(number).size_bytes());
  };
  const std::span<uint64_t> rows = plane(Marks::kRows);
  const auto load_and_narrow = [&](size_t number) {
    load(number);
    std::ranges::transform(rows, plane(number), rows.begin(), std::bit_and());
  };
  marking.filters ? load(Marks::kRows) : void(std::ranges::fill(rows, UINT64_MAX));
  rows.back() &= last_bits(records);
  if (most_kept < records) keep_first(rows, most_kept);
  if (marking.groups) {
    std::ranges::copy(rows, plane(Marks::kKept).begin());
    load_and_narrow(Marks::kStarts);
  }
  if (marking.splits) load_and_narrow(marking.planes());
  for (size_t bit = 0; bit < marking.stratum_bits; ++bit) load(1 + bit);
  return {marking, storage.data(), stride};
}

}  // namespace rowcast
