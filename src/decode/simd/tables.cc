#include "decode/simd/tables.h"

#include <cmath>

namespace rowcast {

// Each of the 270 steps is double-double arithmetic, and adds a relative error under 2^-103.
const PowersOfTen& powers_of_ten() {
  static const PowersOfTen powers = [] {
    PowersOfTen table{};
    const auto set = [&](int at, double large, double small) {
      table.high[at] = large + small;
      table.low[at] = small - (table.high[at] - large);
    };
    set(kLargestPower, 1, 0);
    for (int up = kLargestPower, down = kLargestPower; down > 0; ++up, --down) {
      const double product = table.high[up] * 10;
      set(up + 1, product, std::fma(table.high[up], 10, -product) + table.low[up] * 10);
      const double quotient = table.high[down] / 10;
      set(down - 1, quotient, (std::fma(-quotient, 10, table.high[down]) + table.low[down]) / 10);
    }
    for (int i = 0; i < 16; ++i) table.every_16th[i] = table.high[kLargestPower - 128 + 16 * i];
    return table;
  }();
  return powers;
}

}  // namespace rowcast
