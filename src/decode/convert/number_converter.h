// Takes a group's cells up the ladder of number kernels, and what they all decline to the plain
// path.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decode/cell_list.h"
#include "schema/plan.h"

namespace rowcast {

/// What a group's recent cells suggest. It changes the speed, never a result.
struct Tuning {
  uint8_t rung = 0;
  uint8_t calls = 0;
  bool tidy = false;         ///< Many cells have spaces or a plus.
  bool blanks_word = false;  ///< Many cells are `missing_word`.
  std::string missing_word;  ///< One that the plain path met, if any.
};

class NumberConverter {
 public:
  /// Appends to `failed` the cells that have no value.
  void convert(const Cells& cells, const Group& group, const Plan& plan, const Kernels* kernels,
               Tuning& tuning, char* out, std::vector<uint32_t>& failed);

 private:
  Cells tidied(const Cells& cells, const Field& field, Grammar grammar);
  /// The cells, with those that are the missing word made empty.
  Cells blanked(Cells cells, const Kernels& kernels, Tuning& tuning);
  /// Leaves in `declined_` what no rung proved, and returns how many.
  size_t climb(const Cells& cells, std::span<const NumberKernel> ladder, const NumberRules& rules,
               size_t size, Tuning& tuning, char* out);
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
