#include "decode/scalar/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/float16.h"
#include "base/text.h"
#include "decode/evidence.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr ParsedNumber kMalformed = {0, NumberFault::malformed};
constexpr ParsedNumber kOutOfRange = {0, NumberFault::out_of_range};

// Removes a sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

ParsedNumber parse_integer(const DecimalText& number, DType dtype) {
  const auto whole_digits = static_cast<int64_t>(number.whole.size()) + number.exponent;
  uint64_t value = 0;
  bool overflow = false;
  int64_t place = 0;
  for (const std::string_view part : {number.whole, number.fraction}) {
    for (const char digit : part) {
      if (place++ < whole_digits) {
        overflow |= __builtin_mul_overflow(value, 10, &value);
        overflow |= __builtin_add_overflow(value, digit - '0', &value);
      } else if (digit != '0') {
        return {0, NumberFault::fractional};
      }
    }
  }
  for (; place < whole_digits && value != 0 && !overflow; ++place) {
    overflow = __builtin_mul_overflow(value, 10, &value);
  }
  const uint64_t limit =
      number.negative ? 0 - static_cast<uint64_t>(smallest(dtype)) : largest(dtype);
  if (overflow || value > limit) return kOutOfRange;
  return {number.negative ? 0 - value : value};
}

// The one place that calls fast_float, whose versions differ on overflow and which refuses a plus.
template <class Float>
Float parse_magnitude(std::string_view text, const DecimalText& number, char decimal) {
  take_sign(text);
  Float value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto result =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  if (result.ec == std::errc()) return value;
  return Significand(number).exponent > 0 ? std::numeric_limits<Float>::infinity() : 0;
}

// Rounding twice is safe unless the double is exactly halfway between two float16 values. The
// written digits then decide.
uint16_t parse_float16(std::string_view text, const DecimalText& number, char decimal) {
  const auto wide = parse_magnitude<double>(text, number, decimal);
  const Float16Rounding rounding = round_to_float16(wide);
  if (!rounding.tie) return rounding.nearest;
  const Significand written(number);
  const Significand tie(wide, 40);
  if (written == tie) return rounding.nearest;
  const bool above =
      std::tie(written.exponent, written.digits) > std::tie(tie.exponent, tie.digits);
  return rounding.toward_zero + (above ? 1 : 0);
}

ParsedNumber parse_float(std::string_view text, const DecimalText& number, DType dtype,
                         char decimal, bool may_overflow) {
  uint64_t bits = 0;
  bool infinite = false;
  if (dtype == DType::float32) {
    const auto value = parse_magnitude<float>(text, number, decimal);
    bits = std::bit_cast<uint32_t>(value);
    infinite = std::isinf(value);
  } else if (dtype == DType::float64) {
    const auto value = parse_magnitude<double>(text, number, decimal);
    bits = std::bit_cast<uint64_t>(value);
    infinite = std::isinf(value);
  } else {
    bits = parse_float16(text, number, decimal);
    infinite = bits == kFloat16Infinity;
  }
  if (infinite && !may_overflow) return kOutOfRange;
  return {bits | uint64_t{number.negative} << (8 * size_of(dtype) - 1)};
}

// Hexadecimal floats and NaN payloads, which TensorFlow reads as the C library does.
ParsedNumber parse_like_c(std::string_view text, DType dtype) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  const locale_t before = uselocale(c_locale);
  const uint64_t bits = dtype == DType::float32
                            ? std::bit_cast<uint32_t>(std::strtof(terminated.c_str(), &end))
                            : std::bit_cast<uint64_t>(std::strtod(terminated.c_str(), &end));
  uselocale(before);
  return end == terminated.data() + terminated.size() ? ParsedNumber{bits} : kMalformed;
}

ParsedNumber parse_word(std::string_view text, DType dtype, Grammar grammar) {
  if (dtype == DType::boolean && equals_lower(text, "true")) return {1};
  if (dtype == DType::boolean && equals_lower(text, "false")) return {0};
  if (!is_float(dtype)) return kMalformed;
  std::string_view word = text;
  const double sign = take_sign(word) ? -1 : 1;
  const bool infinite = equals_lower(word, "inf") || equals_lower(word, "infinity");
  if (infinite || equals_lower(word, "nan")) {
    const double value = infinite ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return {bits_of(std::copysign(value, sign), dtype).value_or(0)};
  }
  const bool like_c =
      equals_lower(word.substr(0, 2), "0x") || equals_lower(word.substr(0, 4), "nan(");
  return like_c && is_tensorflow(grammar) ? parse_like_c(text, dtype) : kMalformed;
}

}  // namespace

std::optional<DecimalText> DecimalText::scan(std::string_view text, char decimal) {
  DecimalText number;
  number.negative = take_sign(text);
  number.whole = take_digits(text);
  number.is_integer_text = text.empty();
  if (text.starts_with(decimal)) {
    text.remove_prefix(1);
    number.fraction = take_digits(text);
  }
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (text.empty()) return number;
  if (to_lower(text[0]) != 'e') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return std::nullopt;
  for (const char digit : digits) {
    number.exponent = std::min<int64_t>(number.exponent * 10 + (digit - '0'), int64_t{1} << 40);
  }
  if (negative) number.exponent = -number.exponent;
  return number;
}

Significand::Significand(const DecimalText& number)
    : digits(concat(number.whole, number.fraction)) {
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.empty()) return;
  const size_t zeros = digits.find_first_not_of('0');
  digits.erase(0, zeros);
  exponent =
      number.exponent + static_cast<int64_t>(number.whole.size()) - static_cast<int64_t>(zeros);
}

Significand::Significand(double value, int precision) {
  std::string text(precision + 16, '\0');
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value,
                                  std::chars_format::scientific, precision - 1)
                        .ptr;
  if (const auto number = DecimalText::scan({text.data(), end}, '.')) *this = Significand(*number);
}

ParsedNumber parse_number(std::string_view text, DType dtype, char decimal, Grammar grammar) {
  const std::optional<DecimalText> number = DecimalText::scan(text, decimal);
  if (!number) return parse_word(text, dtype, grammar);
  if (is_float(dtype)) return parse_float(text, *number, dtype, decimal, is_tensorflow(grammar));
  if (is_tensorflow(grammar) && !number->is_integer_text) return kMalformed;
  return parse_integer(*number, dtype);
}

ParsedNumber parse_hex(std::string_view text, DType dtype) {
  const bool negative = take_sign(text);
  if (equals_lower(text.substr(0, 2), "0x")) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value, 16);
  if (end != text.end() || problem == std::errc::invalid_argument) return kMalformed;
  const uint64_t limit = negative ? 0 - static_cast<uint64_t>(smallest(dtype)) : largest(dtype);
  if (problem != std::errc() || value > limit) return kOutOfRange;
  return {negative ? 0 - value : value};
}

bool is_usually_missing(std::string_view text) {
  switch (text.size()) {
    case 0:
      return true;
    case 1:
      return text[0] == '?';
    case 2:
      return equals_lower(text, "na") || text == "\\N";
    case 3:
      return equals_lower(text, "n/a");
    case 4:
      return equals_lower(text, "null") || equals_lower(text, "none") || equals_lower(text, "#n/a");
    default:
      return false;
  }
}

bool is_missing(std::string_view text, const MissingWords& na) {
  return na ? text.empty() || std::ranges::find(*na, text) != na->end() : is_usually_missing(text);
}

bool is_bool_letter(std::string_view text) {
  return equals_lower(text, "t") || equals_lower(text, "f");
}

bool is_missing(std::string_view cell, const Field& field, Grammar grammar) {
  if (!is_tensorflow(grammar)) return is_missing(strip_spaces(cell), field.na);
  return cell.empty() || (field.na && is_missing(cell, field.na));
}

ParsedNumber parse_cell(std::string_view cell, const Group& group, const Plan& plan) {
  const Field& field = *group.field;
  if (is_missing(cell, field, plan.grammar())) {
    return group.fill ? ParsedNumber{*group.fill} : ParsedNumber{0, NumberFault::missing};
  }
  const char decimal = plan.shape.syntax.decimal;
  if (group.widens && !Evidence::of(cell, decimal, field.na).allows(field.dtype)) {
    return kMalformed;
  }
  cell = strip_spaces(cell);
  if (field.base == 16) return parse_hex(cell, field.dtype);
  if (field.dtype == DType::boolean && is_bool_letter(cell))
    return {to_lower(cell[0]) == 't' ? 1U : 0U};
  return parse_number(cell, field.dtype, decimal, plan.grammar());
}

}  // namespace rowcast
