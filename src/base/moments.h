// The count, mean, deviation and range of some numbers, in a form that merges.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace rowcast {

/// The sums are of distances from `origin`, which is one of the numbers, so that large numbers that
/// lie close together keep their precision. The sums and the count exclude NaN and infinities. The
/// range excludes only NaN.
struct Moments {
  /// A number as a double, plus the remainder if it is an integer that the double rounds.
  struct Exact {
    double rounded;
    int32_t rest = 0;

    bool operator<(const Exact& other) const {
      return (int{rounded < other.rounded} |
              (int{rounded == other.rounded} & int{rest < other.rest})) != 0;
    }
  };

  void merge(const Moments& other) {
    if (count == 0) origin = other.origin;
    const double distance = other.count != 0 ? other.origin - origin : 0;
    squares += other.squares + distance * (2 * other.sum + other.count * distance);
    sum += other.sum + other.count * distance;
    count += other.count;
    if (other.least < least) least = other.least;
    if (greatest < other.greatest) greatest = other.greatest;
  }

  /// These two are NaN if there is no number.
  [[nodiscard]] double mean() const { return count != 0 ? origin + sum / count : NAN; }
  [[nodiscard]] double deviation() const {
    return count != 0 ? std::sqrt(std::max(squares - sum / count * sum, 0.0) / count) : NAN;
  }
  [[nodiscard]] bool has_range() const { return !(greatest < least); }

  double count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
  Exact least{HUGE_VAL};
  Exact greatest{-HUGE_VAL};
};

}  // namespace rowcast
