// What a file's first rows show of how its numbers are written.
#pragma once

#include <optional>
#include <string_view>

#include "detect/layout.h"
#include "detect/sample.h"

namespace rowcast {

/// The cells that speak for a decimal mark.
struct DecimalVotes {
  void add(std::string_view cell, size_t row);
  void merge(const DecimalVotes& other);
  /// Nothing unless some cell can be read in only one way.
  [[nodiscard]] std::optional<char> sure_mark() const;
  /// Whether so few cells show a decimal comma that they may be something else.
  [[nodiscard]] bool is_thin(const Syntax& syntax) const;

  struct Example {
    std::string_view cell;
    size_t row = 0;
  };

  size_t commas = 0;
  size_t points = 0;
  size_t doubtful_commas = 0;  ///< Their mark could as well group thousands, as in "1,234".
  size_t doubtful_points = 0;
  size_t numbers = 0;
  size_t others = 0;
  bool has_lists = false;
  Example comma;
  Example doubtful_comma;
};

/// Of `columns`, or if that is null of every column of numbers, in the rows from `first` on.
DecimalVotes count_decimal_votes(const Sample& sample, size_t first, const ColumnNumbers* columns);

/// Sets `found.decimal`, and adds its doubts. Throws if the file is ambiguous.
void find_decimal(Detected& found, const Sample& sample, size_t first, const SchemaData& schema);

Notice thin_comma_notice(uint64_t line, std::string_view cell);
Notice other_decimal_notice(const FileLayout& with_point, const FileLayout& with_comma);

/// For a field that is float32 by default, whose cells in `head`, the text from the first record
/// on, are integers that it rounds.
std::optional<Notice> doubt_integers(const Plan& plan, std::string_view head, bool is_all,
                                     const FileLayout& layout);

}  // namespace rowcast
