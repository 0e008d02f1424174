// The mean, deviation and range of each number in a row, over whole files.
#pragma once

#include <string>
#include <vector>

#include "base/moments.h"
#include "reader/whole.h"

namespace rowcast {

struct FieldStatistics {
  std::string name;
  DType dtype;
  std::vector<size_t> shape;  ///< The shape of one row, or of one item of a ragged list.
  uint64_t places = 0;        ///< The number of rows, or of items.
  /// One for each element of the shape. Defaults and padding are left out.
  std::vector<Moments> moments;
};

/// Measures the fields that hold numbers, which excludes ids and text. The result does not depend
/// on the number of threads.
std::vector<FieldStatistics> gather_statistics(const Inputs& inputs, const Schema& schema,
                                               FileSetOptions options, Remarks& remarks);

}  // namespace rowcast
