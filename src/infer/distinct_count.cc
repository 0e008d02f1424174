#include "infer/distinct_count.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text_key.h"

namespace rowcast {
namespace {

constexpr int kRegisterBits = 12;
constexpr size_t kRegisters = size_t{1} << kRegisterBits;

}  // namespace

void DistinctCount::add(const Texts& values) {
  registers_.resize(kRegisters);
  for (size_t i = 0; i < values.size(); ++i) {
    // Hash twice, since one round leaves consecutive ids too regular.
    const uint64_t hash = TextKey(TextKey(values[i]).hash(), 0).hash();
    uint8_t& zeros = registers_[hash % kRegisters];
    zeros = std::max(zeros, static_cast<uint8_t>(std::countl_zero(hash | kRegisters) + 1));
  }
}

void DistinctCount::merge(const DistinctCount& other) {
  registers_.resize(std::max(registers_.size(), other.registers_.size()));
  for (size_t i = 0; i < other.registers_.size(); ++i)
    registers_[i] = std::max(registers_[i], other.registers_[i]);
}

uint64_t DistinctCount::estimate() const {
  if (registers_.empty()) return 0;
  constexpr auto kCount = static_cast<double>(kRegisters);
  double sum = 0;
  for (const uint8_t zeros : registers_) sum += std::ldexp(1.0, -zeros);
  const double raw = 0.7211 * kCount * kCount / sum;
  const auto unused = static_cast<double>(std::ranges::count(registers_, 0));
  return std::llround(raw <= 2.5 * kCount && unused != 0 ? kCount * std::log(kCount / unused)
                                                         : raw);
}

}  // namespace rowcast
