// How many different values a field has, in little memory.
#pragma once

#include <cstdint>
#include <vector>

#include "column/text.h"

namespace rowcast {

/// A HyperLogLog sketch, accurate to about 2%.
class DistinctCount {
 public:
  void add(const Texts& values);
  void merge(const DistinctCount& other);
  [[nodiscard]] uint64_t estimate() const;

 private:
  std::vector<uint8_t> registers_;
};

}  // namespace rowcast
