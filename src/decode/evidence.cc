#include "decode/evidence.h"

#include <bit>
#include <charconv>
#include <limits>

#include "base/float_mode.h"
#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/times.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// Whether the nearest `Float`, printed to as many digits or as few as tell it apart, is the text.
template <class Float, class Bits>
bool prints_back(std::string_view text, const DecimalText& number, char decimal, DType dtype) {
  const bool modest = number.exponent > -20 && number.exponent < 20;
  if (modest &&
      number.whole.size() + number.fraction.size() <= std::numeric_limits<Float>::digits10) {
    return true;
  }
  const StandardFloats floats;
  const ParsedNumber parsed = parse_number(text, dtype, decimal, Grammar::standard);
  if (parsed.fault != NumberFault::none) return false;
  const auto value = std::bit_cast<Float>(static_cast<Bits>(parsed.bits));
  const Significand written(number);
  if (written.digits.empty() || value == 0) return written.digits.empty();
  // Zeros that end a fraction are padding, but those before the point are digits.
  const int64_t precision =
      std::max(static_cast<int64_t>(written.digits.size()), written.exponent - number.exponent);
  if (precision > 800) return false;
  if (written == Significand(value, static_cast<int>(precision))) return true;
  if (precision > static_cast<int64_t>(written.digits.size())) return false;
  char shortest[32];
  const char* end =
      std::to_chars(shortest, std::end(shortest), value, std::chars_format::scientific).ptr;
  const std::optional<DecimalText> printed = DecimalText::scan({shortest, end}, '.');
  return printed && written == Significand(*printed);
}

struct ShortNumber {
  bool is_negative;
  bool is_integer;
};

// Most cells are plain numbers whose digits, without the point, make less than 2^23. Neighbouring
// values of float32 are then closer than a unit of the last digit, so it prints them back.
std::optional<ShortNumber> scan_short(std::string_view text, char decimal) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > 16 || !is_digit(text[0])) return std::nullopt;
  if (text[0] == '0' && (text.size() == 1 ? is_negative : text[1] != decimal)) return std::nullopt;
  uint64_t digits = 0;
  bool is_integer = true;
  for (const char c : text) {
    if (is_digit(c)) {
      digits = digits * 10 + (c - '0');
    } else if (c != decimal || !std::exchange(is_integer, false)) {
      return std::nullopt;
    }
  }
  return digits < uint64_t{1} << 23 ? std::optional(ShortNumber{is_negative, is_integer})
                                    : std::nullopt;
}

}  // namespace

Evidence Evidence::of(std::string_view cell, char decimal, const MissingWords& na) {
  const std::string_view text = strip_spaces(cell);
  Evidence evidence;
  if (const std::optional<ShortNumber> number = na ? std::nullopt : scan_short(text, decimal)) {
    evidence.types_ = bit(DType::float32) | bit(DType::float64);
    evidence.allow(DType::int64, number->is_integer);
    evidence.allow(DType::uint64, number->is_integer && !number->is_negative);
    evidence.allow(DType::boolean, text.size() == 1 && text[0] <= '1');
    std::tie(evidence.seen_, evidence.time_form_) = std::pair(kValue, TimeForm::none);
    return evidence;
  }
  if (is_missing(text, na)) {
    evidence.seen_ = text.empty() ? kEmpty : kMissingWord;
    // A Time knows only the usual words.
    if (!is_usually_missing(text)) evidence.time_form_ = TimeForm::none;
    return evidence;
  }
  evidence.time_form_ = form_of_time(text);
  evidence.types_ = 0;
  evidence.seen_ = kValue;
  const auto parses = [&](DType dtype) {
    return parse_number(text, dtype, decimal, Grammar::standard).fault == NumberFault::none;
  };
  const std::optional<DecimalText> number = DecimalText::scan(text, decimal);
  if (!number) {
    for (const DType dtype : {DType::boolean, DType::float32, DType::float64}) {
      evidence.allow(dtype, parses(dtype));
    }
    if (evidence.allows(DType::boolean)) evidence.seen_ |= kBoolWord;
    if (evidence.is_text()) evidence.seen_ |= kWord;
    return evidence;
  }
  if (number->whole.size() > 1 && number->whole[0] == '0') return evidence;
  if (number->is_integer_text) {
    const bool small = number->whole.size() < 19 && !number->negative;
    evidence.allow(DType::boolean, text == "0" || text == "1");
    evidence.allow(DType::int64, small || parses(DType::int64));
    evidence.allow(DType::uint64, small || parses(DType::uint64));
  }
  evidence.allow(DType::float32,
                 prints_back<float, uint32_t>(text, *number, decimal, DType::float32));
  evidence.allow(DType::float64,
                 evidence.allows(DType::float32) ||
                     prints_back<double, uint64_t>(text, *number, decimal, DType::float64));
  if (number->is_integer_text && !evidence.allows(DType::float32)) evidence.seen_ |= kLongInteger;
  return evidence;
}

DType Evidence::best_nullable_type() const {
  Evidence complete = *this;
  if ((seen_ & kValue) != 0) complete.seen_ &= ~(kEmpty | kMissingWord);
  const DType dtype = complete.best_type();
  return dtype == DType::float32 ? DType::float64 : dtype;
}

bool Evidence::suits_features() const {
  return (seen_ & kLongInteger) == 0 && allows(DType::float64) && !has_only_missing_words();
}

DType Evidence::best_type() const {
  if (has_only_missing_words()) return DType::text;
  const bool complete = (seen_ & kValue) != 0 && !has_gaps();
  if (complete && (seen_ & kBoolWord) != 0 && allows(DType::boolean)) return DType::boolean;
  for (const DType dtype : {DType::int64, DType::uint64, DType::float32, DType::float64}) {
    if (allows(dtype) && (complete || is_float(dtype))) return dtype;
  }
  return DType::text;
}

}  // namespace rowcast
