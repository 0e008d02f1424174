// Detection of a title and a header. Doubt throws std::invalid_argument, naming the option.
#pragma once

#include "detect/sample.h"

namespace rowcast {

/// Why the first row is taken for what it is, where the user may want to know.
enum class Guess : uint8_t {
  none,
  has_words,    ///< Where a schema's numbers belong.
  has_numbers,  ///< So it is data.
  all_text,     ///< Nothing shows that it is not a header.
};

struct TableStart {
  size_t row = 0;  ///< The header, or else the first record. The rows before it are a title.
  bool header = false;
  Guess guess = Guess::none;
};

/// The sample has at least one row.
TableStart find_table_start(const Sample& sample, const SchemaData& schema);

}  // namespace rowcast
