// A permutation in rounds, each with one item from every stratum of the list. A plain one would now
// and then give a window far more than its share of one end of a sorted file.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"

namespace rowcast {

/// All strata are shuffled, and then all rounds, but each can be worked out alone.
class Deal {
 public:
  static constexpr uint64_t kStrata = 64;

  Deal(uint64_t count, const Random& random) : count_(count), random_(random) {}

  [[nodiscard]] uint64_t rounds() const { return (count_ + kStrata - 1) / kStrata; }
  [[nodiscard]] uint64_t start(uint64_t stratum) const {
    return share_start(count_, stratum, kStrata);
  }
  [[nodiscard]] uint64_t size(uint64_t stratum) const {
    return start(stratum + 1) - start(stratum);
  }

  /// Puts a stratum's items in the order of their rounds.
  template <class T>
  void shuffle_stratum(uint64_t stratum, std::vector<T>& items) const {
    random_.after(draws_before(stratum)).shuffle(std::span(items));
  }

  /// The items of rounds [begin, end).
  [[nodiscard]] std::vector<uint64_t> items(uint64_t begin, uint64_t end) const;

  [[nodiscard]] Random random_after() const {
    return random_.after(draws_before(kStrata) + count_ - rounds());
  }

 private:
  [[nodiscard]] uint64_t draws_before(uint64_t stratum) const {
    return count_ > kStrata ? start(stratum) - stratum : 0;
  }

  uint64_t count_;
  Random random_;
};

}  // namespace rowcast
