// Detects a title and a header. Ambiguity throws std::invalid_argument, naming the option.
#pragma once

#include "detect/sample.h"

namespace rowcast {

/// Why the first row was taken for a header or for data, if that may deserve a warning.
enum class Guess : uint8_t {
  none,
  has_words,    ///< A header: it has words where numbers belong.
  has_numbers,  ///< Data: it has numbers or gaps where numbers belong.
  all_text,     ///< A header: all columns are text, so nothing says otherwise.
};

struct TableStart {
  size_t row = 0;  ///< The header, or else the first record. The rows before it are a title.
  bool header = false;
  Guess guess = Guess::none;
};

/// The sample has at least one row.
TableStart find_table_start(const Sample& sample, const SchemaData& schema);

}  // namespace rowcast
