// What a file's first rows show of how its numbers are written.
#pragma once

#include <optional>
#include <string_view>

#include "detect/layout.h"
#include "detect/sample.h"

namespace rowcast {

/// Counts the cells that are evidence for each decimal mark.
struct DecimalVotes {
  void add(std::string_view cell, size_t row);
  void merge(const DecimalVotes& other);
  /// The winning mark, or nothing if no cell is unambiguous.
  [[nodiscard]] std::optional<char> sure_mark() const;
  /// Whether so few cells show a decimal comma that they may be something else.
  [[nodiscard]] bool is_thin(const Syntax& syntax) const;

  struct Example {
    std::string_view cell;
    size_t row = 0;
  };

  size_t commas = 0;
  size_t points = 0;
  size_t doubtful_commas = 0;  ///< The mark could also group thousands, as in "1,234".
  size_t doubtful_points = 0;
  size_t numbers = 0;
  size_t others = 0;
  bool has_lists = false;
  Example comma;
  Example doubtful_comma;
};

/// Counts the votes in the rows from `first` on. If `columns` is null, every numeric column votes.
DecimalVotes count_decimal_votes(const Sample& sample, size_t first, const ColumnNumbers* columns);

/// Sets `found.decimal`, and adds its doubts. Throws if the file is ambiguous.
void find_decimal(Detected& found, const Sample& sample, size_t first, const SchemaData& schema);

Notice thin_comma_notice(uint64_t line, std::string_view cell);
Notice other_decimal_notice(const FileLayout& with_point, const FileLayout& with_comma);

/// Warns if a field that is float32 by default has integers that float32 rounds. `head` is the text
/// from the first record on, and `is_all` says that it reaches the end of the file.
std::optional<Notice> doubt_integers(const Plan& plan, std::string_view head, bool is_all,
                                     const FileLayout& layout);

}  // namespace rowcast
