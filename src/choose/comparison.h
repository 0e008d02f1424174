// A condition, bound to the type of the values that it tests.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "column/column.h"
#include "rowcast/read.h"

namespace rowcast {

class Comparison {
 public:
  /// Throws std::invalid_argument if a literal does not suit the field.
  Comparison(const Condition& condition, const Field& field);

  /// Clears `passes[row]` for each row that fails the test. The column must be of the same field.
  void narrow(const ColumnData& column, std::span<uint8_t> passes) const;

 private:
  /// Numbers of every type are mapped to integers that keep their order.
  using Rank = __int128_t;
  struct Interval {
    Rank least;
    Rank greatest;
  };

  [[nodiscard]] bool holds(Rank rank) const;
  [[nodiscard]] bool holds(std::string_view text) const;

  Condition::Test test_;
  std::vector<Interval> intervals_;  ///< In rising order.
  std::vector<std::string> texts_;   ///< Likewise.
};

/// A field that reads a column as the type of the condition's literals.
Field field_for(const Condition& condition);

/// The condition as a Python tuple, for messages. A long list of values is clipped.
std::string describe(const Condition& condition);

}  // namespace rowcast
