// A stratified permutation. The list is cut into equal strata, and each *round* takes one item from
// every stratum. A plain shuffle would now and then give a window far more than its share of one
// end of a sorted file.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "base/shares.h"

namespace rowcast {

/// One random stream shuffles each stratum and then each round. It can skip ahead, so any of them
/// can be computed alone.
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

  /// The random stream after all of the deal's draws.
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
