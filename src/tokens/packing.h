// Assigns the tokens of a block's documents to rows. Stored indexes and states depend on the
// result, so it must never change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace rowcast {

class Packing {
 public:
  /// A range of one document's tokens.
  struct Stretch {
    uint32_t document;
    uint32_t first;
    uint32_t count;
  };

  /// A document normally continues in the next row. With `whole`, only documents longer than a row
  /// are cut, and the rest are arranged to leave little padding.
  Packing(std::span<const uint32_t> lengths, uint32_t width, bool whole);

  [[nodiscard]] size_t rows() const { return starts_.size() - 1; }
  [[nodiscard]] std::span<const Stretch> row(size_t number) const {
    return std::span(stretches_).subspan(starts_[number], starts_[number + 1] - starts_[number]);
  }

 private:
  void end_row() { starts_.push_back(stretches_.size()); }
  void fit(std::vector<Stretch> short_ones, uint32_t width);

  std::vector<Stretch> stretches_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace rowcast
