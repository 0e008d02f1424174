// Which tokens of a block's documents go in which row. Stored indexes and states count on it, so it
// must never change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace rowcast {

class Packing {
 public:
  /// Some of one document's tokens.
  struct Stretch {
    uint32_t document;
    uint32_t first;
    uint32_t count;
  };

  /// Documents run on into the next row. If they are to stay `whole`, only one that is longer than
  /// a row is cut, and the others are arranged to leave little room.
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
