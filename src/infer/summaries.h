// Summaries of a field's values that take little memory, and that can be merged.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>
#include "column/text.h"

namespace rowcast {

/// The mean and the deviation of the finite values.
struct Moments {
  template <class T, class Measure>
  static Moments of(std::span<const T> elements, Measure measure) {
    // From the first value, so that large values that are close together lose nothing.
    double origin = NAN;
    for (size_t i = 0; i < elements.size() && !std::isfinite(origin); ++i)
      origin = static_cast<double>(measure(elements[i]));
    if (!std::isfinite(origin)) return {};
    using Pair __attribute__((vector_size(16))) = double;
    const Pair ones = {1, 1};
    std::array<Pair, 2> counts{};
    std::array<Pair, 2> sums{};
    std::array<Pair, 2> squares{};
    const auto add = [&](size_t lane, Pair value) {
      value -= origin;
      const auto is_finite = value * 0 == 0;
      value = is_finite ? value : Pair{};
      counts[lane] += is_finite ? ones : Pair{};
      sums[lane] += value;
      squares[lane] += value * value;
    };
    const auto at = [&](size_t i) { return static_cast<double>(measure(elements[i])); };
    size_t i = 0;
    for (; i + 4 <= elements.size(); i += 4) {
      add(0, Pair{at(i), at(i + 1)});
      add(1, Pair{at(i + 2), at(i + 3)});
    }
    for (; i < elements.size(); ++i) add(0, Pair{at(i), NAN});
    const auto total = [](const std::array<Pair, 2>& lanes) {
      return lanes[0][0] + lanes[0][1] + lanes[1][0] + lanes[1][1];
    };
    const double shift = total(sums) / total(counts);
    return {total(counts), origin + shift, std::fmax(total(squares) - shift * total(sums), 0)};
  }

  void merge(const Moments& other);

  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.
};

/// HyperLogLog, to about 2%.
class DistinctCount {
 public:
  void add(const Texts& values);
  void merge(const DistinctCount& other);
  [[nodiscard]] uint64_t estimate() const;

 private:
  std::vector<uint8_t> registers_;
};

}  // namespace rowcast
