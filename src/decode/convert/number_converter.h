// Converts a group's cells to numbers. It tries the kernels from the fastest to the most general,
// and gives the cells that they all decline to the plain path.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decode/cell_list.h"
#include "schema/plan.h"

namespace rowcast {

/// Hints learned from a group's recent cells. They change the speed, never a result.
struct Tuning {
  uint8_t rung = 0;
  uint8_t calls = 0;
  bool tidy = false;         ///< Many cells have spaces or a plus.
  bool blanks_word = false;  ///< Many cells are `missing_word`.
  std::string missing_word;  ///< A missing word that the plain path has seen, if any.
};

class NumberConverter {
 public:
  /// Appends to `failed` the cells that could not be converted.
  void convert(const Cells& cells, const Group& group, const Plan& plan, const Kernels* kernels,
               Tuning& tuning, char* out, std::vector<uint32_t>& failed);

 private:
  /// The cells without spaces around them or a leading plus, and with the `na` words made empty.
  Cells tidied(const Cells& cells, const Field& field, Grammar grammar);
  /// The cells, with those that are the missing word made empty.
  Cells blanked(Cells cells, const Kernels& kernels, Tuning& tuning);
  /// Tries the rungs in turn. Leaves in `declined_` the cells that none proved, and returns how
  /// many.
  size_t climb(const Cells& cells, std::span<const NumberKernel> ladder, const NumberRules& rules,
               size_t size, Tuning& tuning, char* out);
  /// Runs `kernel` on the first `count` cells of `declined_`, and returns how many are left.
  size_t retry(const Cells& cells, size_t count, NumberKernel kernel, const NumberRules& rules,
               size_t size, char* out);

  CellList tidied_;
  CellList retried_;
  std::vector<uint32_t> blanked_;
  std::vector<uint32_t> declined_;
  std::vector<uint32_t> declined_again_;
  std::vector<uint64_t> retried_values_;
  std::vector<uint64_t> wide_values_;
};

/// Copies an element of 1, 2, 4 or 8 bytes.
inline void copy_element(char* to, const void* from, size_t size) {
  switch (size) {
    case 8:
      __builtin_memcpy(to, from, 8);
      break;
    case 4:
      __builtin_memcpy(to, from, 4);
      break;
    default:
      __builtin_memcpy(to, from, size);
  }
}

}  // namespace rowcast
