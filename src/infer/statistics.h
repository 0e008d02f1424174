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
  std::vector<size_t> shape;  ///< Of one row, or of one item of a ragged list.
  uint64_t places = 0;        ///< Rows, or items.
  std::vector<Moments>
      moments;  ///< For each element of the shape. Defaults and padding are left out.
};

/// For the fields that hold numbers. Ids and text are not among them. The result does not depend on
/// the threads.
std::vector<FieldStatistics> gather_statistics(const Inputs& inputs, const Schema& schema,
                                               FileSetOptions options, Remarks& remarks);

}  // namespace rowcast
