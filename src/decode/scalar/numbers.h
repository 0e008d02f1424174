// The plain path for one number: the definition that the kernels must agree with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "schema/plan.h"

namespace rowcast {

/// A number as written: [sign] digits [point digits] [e [sign] digits], with at least one digit.
struct DecimalText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
  bool is_integer_text = true;  ///< It has neither a point nor an exponent.

  static std::optional<DecimalText> scan(std::string_view text, char decimal);
};

/// A magnitude as 0.digits * 10^exponent, with no zero at either end of the digits.
struct Significand {
  explicit Significand(const DecimalText& number);
  /// A finite value, rounded to `precision` digits.
  Significand(double value, int precision);

  int64_t exponent = 0;
  std::string digits;

  bool operator==(const Significand&) const = default;
};

enum class NumberFault : uint8_t { none, missing, malformed, fractional, out_of_range };

struct ParsedNumber {
  uint64_t bits = 0;  ///< The element, in the low bytes.
  NumberFault fault = NumberFault::none;
};

/// Parses text that has no spaces around it.
ParsedNumber parse_number(std::string_view text, DType dtype, char decimal, Grammar grammar);

/// Parses an integer in base 16, with or without "0x".
ParsedNumber parse_hex(std::string_view text, DType dtype);

/// Whether text with no spaces around it is empty or a usual word for a missing value.
bool is_usually_missing(std::string_view text);

/// The same, but `na` replaces the usual words if it is set.
bool is_missing(std::string_view text, const MissingWords& na);
/// Whether the text is Postgres' t or f. A bool field accepts these, but inference does not take
/// them for bools.
bool is_bool_letter(std::string_view text);

bool is_missing(std::string_view cell, const Field& field, Grammar grammar);

/// Quicker than `is_missing` where most cells are numbers.
inline bool is_missing_number(std::string_view cell, const Group& group, Grammar grammar) {
  return cell.empty() ||
         ((group.numeric_na || !is_digit(cell.back())) && is_missing(cell, *group.field, grammar));
}

/// Parses a whole cell of a Number field, handling spaces, missing words and the default.
ParsedNumber parse_cell(std::string_view cell, const Group& group, const Plan& plan);

}  // namespace rowcast
