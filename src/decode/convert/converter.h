// From a flat list of one group's cells to a flat array of values, for every kind of field.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "decode/convert/number_converter.h"
#include "decode/convert/text_view.h"

namespace rowcast {

/// Quicker than `is_missing` where most cells are numbers.
bool is_missing_number(std::string_view cell, const Group& group, Grammar grammar);

/// Whether a Text cell has a value.
bool is_valid_text(std::string_view cell, const Field& field, Grammar grammar);

/// The digits of a Digits cell, or nothing if there are too few or too many.
std::optional<std::string_view> packed_text(std::string_view cell, const Field& field);

class Converter {
 public:
  struct Job {
    const Plan& plan;
    const Group& group;
    const Kernels* kernels;
    Tuning& tuning;
    Arena& arena;  ///< Where Text values are kept.
    bool known_utf8;
    /// Where each cell's items end, if these are the items of lists.
    std::span<const size_t> list_ends;
  };

  /// Returns the cells that have no value, valid until the next call. Hashes are left whole, for
  /// `to_buckets`, since a list's items do not line up with its columns.
  std::span<const uint32_t> convert(const Cells& cells, const Job& job, char* out);

 private:
  void convert_digits(const Cells& cells, const Job& job, char* out);
  void convert_text(const Cells& cells, const Job& job, std::string_view* out);
  void convert_views(const Cells& cells, const Job& job, TextView* out);
  void convert_times(const Cells& cells, const Job& job, int64_t* out);
  void look_up(const Cells& cells, const Job& job, uint64_t* out);
  void look_up_values(const Cells& cells, const Job& job, char* out);

  NumberConverter numbers_;
  std::vector<uint32_t> failed_;
  std::vector<uint64_t> hashes_;
  std::vector<const WordTable*> tables_;
};

/// Reduces hashes to buckets, taking the bucket counts in turn.
void to_buckets(std::span<uint64_t> hashes, std::span<const uint64_t> buckets);

}  // namespace rowcast
