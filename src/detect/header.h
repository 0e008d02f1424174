// Detection of a title and a header. Doubt throws std::invalid_argument, naming the option.
#pragma once

#include "detect/sample.h"

namespace rowcast {

struct TableStart {
  size_t row = 0;  ///< The header, or else the first record. The rows before it are a title.
  bool header = false;
  bool guessed = false;  ///< Taken for a header only because it has words where numbers belong.
};

/// The sample has at least one row.
TableStart find_table_start(const Sample& sample, const SchemaData& schema);

}  // namespace rowcast
