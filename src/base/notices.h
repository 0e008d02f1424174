// Warnings for the user. Each kind is given at most once.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace rowcast {

/// The kinds of warning.
enum class Doubt : uint8_t {
  files,
  title,
  header,
  one_column,
  joined_rows,
  decimal_comma,
  odd_cells,
  other_header,
  other_trim,
  dropped_column,
  absent_key,
  left_out,
  one_or_many,
  records,
  other_decimal,
  long_integer,
  unit,
  blank_column,
  other_format,
  partitions,
  scattered_group,
};

struct Notice {
  Doubt kind;
  uint64_t line;  ///< 0 if it is not known.
  std::string problem;
};

/// Collects warnings until `take` hands them over. Any thread may use it.
class Notices {
 public:
  /// Keeps one notice of each kind: the earliest in file order that is posted before `take`.
  void post(size_t file, const std::string& name, const Notice& notice);
  void add_once(Doubt kind, std::string message);
  /// Adds a warning that has no kind, and so is never dropped as a repeat.
  void add(std::string message);

  std::vector<std::string> take();

 private:
  struct Posted {
    std::pair<size_t, uint64_t> place;
    std::string message;  ///< Empty once it has been taken.
  };

  std::map<Doubt, Posted> posted_;
  std::vector<std::string> others_;
};

}  // namespace rowcast
