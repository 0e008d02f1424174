// Seeded inputs for the tests.
#pragma once

#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace rowcast::testing {

class Cases {
 public:
  explicit Cases(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  size_t below(size_t limit) { return engine_() % limit; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

  std::string digits(size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + below(10));
    return text;
  }

  std::string joined(const std::vector<std::string>& pieces, size_t most) {
    std::string text;
    for (size_t left = below(most + 1); left != 0; --left) text += pick(pieces);
    return text;
  }

  /// Mostly numbers, of one of six styles, and now and then anything.
  std::string number(size_t style) {
    if (below(40) == 0) {
      return joined({"-", "+", ".", "e", "E", "0", "1", "9", " ", "nan", "inf", "NA", "true", "00",
                     "x", "\xB0", "/", ":"},
                    6);
    }
    const std::string sign = pick({"", "", "-"});
    switch (style % 6) {
      case 0:
        return digits(1 + below(3));
      case 1:
        return sign + digits(1 + below(21));
      case 2:
        return sign + digits(below(4)) + "." + digits(below(7));
      case 3:
        return sign + digits(below(12)) + "." + digits(below(16));
      case 4:
        return sign + digits(1 + below(5)) + pick({".0", ".", ".000", "e2", ".50E+1", "0e-1"});
      default:
        return sign + digits(1) + "." + digits(below(23)) + pick({"e", "E"}) +
               pick({"", "+", "-"}) + digits(1 + below(3));
    }
  }

 private:
  std::mt19937_64 engine_;
};

inline std::string printed(const char* format, int precision, long double value) {
  std::string text(1200, '\0');
  text.resize(std::snprintf(text.data(), text.size(), format, precision, value));
  return text;
}

}  // namespace rowcast::testing
