#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

namespace rowcast {

/// SplitMix64 with its own shuffle, since the standard library's shuffles and distributions differ
/// between implementations.
class Random {
 public:
  Random(std::initializer_list<uint64_t> seeds) {
    for (const uint64_t seed : seeds) state_ = next() ^ seed;
  }

  /// A copy of this generator, advanced by `draws` calls to `below`.
  [[nodiscard]] Random after(uint64_t draws) const {
    Random later = *this;
    later.state_ += draws * kStep;
    return later;
  }

  uint64_t below(uint64_t limit) {
    return static_cast<uint64_t>(__uint128_t{next()} * limit >> 64);
  }

  /// Draws once for each item but the first.
  template <class T>
  void shuffle(std::span<T> items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;

  uint64_t next() {
    uint64_t z = state_ += kStep;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }

  uint64_t state_ = 0;
};

}  // namespace rowcast
