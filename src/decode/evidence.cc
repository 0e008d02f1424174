#include "decode/evidence.h"

#include <array>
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

// Whether the text round-trips through `Float`: the nearest value prints as the same digits, either
// at the text's precision or in its shortest form.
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
  if (text.empty() || text.size() > 16) return std::nullopt;
  // The sign, the point and a leading zero are unpredictable, so nothing branches on them.
  const size_t first = text[0] == '-' ? 1 : 0;
  if (first == text.size()) return std::nullopt;
  uint64_t digits = 0;
  size_t points = 0;
  size_t others = 0;
  for (const char c : text) {
    const uint64_t digit = static_cast<uint8_t>(c - '0');
    const uint64_t if_digit = 0 - uint64_t{digit < 10};
    digits += (digits * 9 + digit) & if_digit;
    points += c == decimal ? 1 : 0;
    others -= ~if_digit;
  }
  const char second = text[std::min(first + 1, text.size() - 1)];
  const int has_odd_zero = int{text[first] == '0'} & int{text.size() > 1} & int{second != decimal};
  const int is_plain = int{is_digit(text[first])} & int{points < 2} &
                       int{others == first + points} & int{digits < uint64_t{1} << 23};
  if ((is_plain & ~has_odd_zero) == 0) return std::nullopt;
  return ShortNumber{first != 0, points == 0};
}

}  // namespace

Evidence Evidence::of(std::string_view cell, char decimal, const MissingWords& na) {
  const std::string_view text = strip_spaces(cell);
  if (const std::optional<ShortNumber> number = na ? std::nullopt : scan_short(text, decimal)) {
    // The evidence for a decimal, a negative integer, another integer, and 0 or 1. It is
    // precomputed, since loading a struct that was just stored field by field stalls the CPU.
    static const std::array<Evidence, 4> kinds = [] {
      std::array<Evidence, 4> made;
      for (size_t kind = 0; Evidence& each : made) {
        each.types_ = bit(DType::float32) | bit(DType::float64);
        each.allow(DType::int64, kind >= 1);
        each.allow(DType::uint64, kind >= 2);
        each.allow(DType::boolean, kind++ == 3);
        std::tie(each.seen_, each.time_form_) = std::pair(kValue, TimeForm::none);
      }
      return made;
    }();
    const size_t is_bit = size_t{text.size() == 1} & size_t{text[0] <= '1'};
    return kinds[size_t{number->is_integer} * (2 - size_t{number->is_negative} + is_bit)];
  }
  Evidence evidence;
  if (is_missing(text, na)) {
    evidence.seen_ = text.empty() ? kEmpty : kMissingWord;
    // A Time field accepts only the default missing words.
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
