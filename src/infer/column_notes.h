// What a sample shows of one column, beyond its type: the signs that the type is not the one meant.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "decode/evidence.h"
#include "detect/numbers.h"

namespace rowcast {

struct CellExample {
  std::string text;
  std::string path;
  uint64_t line = 0;
};

class ColumnNotes {
 public:
  /// `line` is 0 where it is not known.
  void add(std::string_view cell, Evidence evidence, char decimal, std::string_view path,
           uint64_t line);
  void begin_file() {
    ++files_;
    is_on_top_ = true;
  }
  /// Notes a word that reading met in a column whose sample had only numbers.
  void add_late_word(CellExample place);

  /// Whether more cells could change nothing.
  [[nodiscard]] bool is_plainly_text() const { return words_ > 16 + numbers_; }
  /// The first word, if only a few words keep the column from being numeric.
  [[nodiscard]] const CellExample* odd_word() const;
  /// A cell with a decimal comma that is more likely a list of ids.
  [[nodiscard]] const CellExample* likely_list() const;

  /// The first cell, if all are numbers with a sign or a unit, such as $9.5 or 12%.
  [[nodiscard]] const CellExample* with_unit() const {
    return words_ != 0 && with_units_ == words_ ? &first_word_ : nullptr;
  }
  [[nodiscard]] bool has_only_grouped_words() const { return grouped_ == words_; }
  /// The first non-numeric cell, if all such cells would be numbers with a decimal comma.
  [[nodiscard]] const CellExample* with_comma() const {
    return words_ != 0 && with_commas_ == words_ ? &first_word_ : nullptr;
  }
  /// Votes are counted only if the decimal mark is a comma. Their examples point into text that is
  /// gone, so use `first_comma`.
  [[nodiscard]] const DecimalVotes& votes() const { return votes_; }
  [[nodiscard]] const CellExample& first_comma() const { return first_comma_; }

  /// The length of the cells if they look like a Digits field: equally long, and either very long
  /// or only 0s and 1s. Otherwise 0.
  [[nodiscard]] uint32_t packed_digits() const;

 private:
  void add_decimal_comma(std::string_view cell, std::string_view path, uint64_t line);

  uint64_t numbers_ = 0;
  uint64_t words_ = 0;
  uint64_t grouped_ = 0;
  uint64_t with_units_ = 0;
  uint64_t with_commas_ = 0;
  uint64_t words_on_top_ = 0;  ///< Words above the first number of their file.
  uint64_t files_ = 0;
  bool is_on_top_ = true;
  bool is_late_ = false;
  bool has_varied_words_ = false;
  CellExample first_word_;
  std::string second_word_;

  /// The length of every cell, or 0 unless all are digits of one length.
  std::optional<size_t> digits_;
  bool are_bits_ = true;
  bool has_leading_zero_ = false;

  size_t shortest_fraction_ = SIZE_MAX;
  size_t padded_fraction_ = 0;  ///< The length of the longest fraction that ends in 0.
  CellExample padded_;
  DecimalVotes votes_;
  CellExample first_comma_;
};

}  // namespace rowcast
