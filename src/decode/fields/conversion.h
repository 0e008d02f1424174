// What a kind of field is given, to turn a flat list of cells into a flat array of values.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "column/text.h"
#include "decode/convert/number_converter.h"
#include "schema/dtype.h"
#include "schema/require.h"

namespace rowcast {

/// What is wrong with one cell.
struct Problem {
  std::string cause;
  std::string detail;
  std::string text;
};

/// Scratch memory that an Engine keeps between conversions.
struct ConversionScratch {
  NumberConverter numbers;
  std::vector<uint64_t> hashes;
  std::vector<const WordTable*> tables;
};

struct Conversion {
  const Plan& plan;
  const Group& group;
  const Kernels* kernels;
  Tuning& tuning;
  ConversionScratch& scratch;
  std::vector<uint32_t>& failed;
  TextStore* text = nullptr;
  bool known_utf8 = false;
  bool may_be_header = false;  ///< For `explain`: the record is a file's first line.
  /// If the cells are the items of lists: where the items of each of the group's own cells end.
  std::span<const size_t> list_ends;
};

inline Problem explain_cell(std::string_view cell, const Conversion& with) {
  const Field& field = *with.group.field;
  if (with.group.widens) {
    return {"not of the inferred type",
            concat("was inferred from a sample as ", name_of(field.dtype), ", which does not hold ",
                   shown(cell), "; set types={", shown(field.name),
                   R"(: str}, or "float64" for decimals, or leave it out with columns=)"),
            std::string(cell)};
  }
  Problem problem = kind_of(field).explain(cell, with);
  problem.text = cell;
  return problem;
}

/// The fingerprint of each cell.
void hash_cells(const Cells& cells, const Kernels* kernels, uint64_t* out);

}  // namespace rowcast
