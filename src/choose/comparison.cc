#include "choose/comparison.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "decode/scalar/times.h"
#include "schema/dtype.h"
#include "schema/require.h"

namespace rowcast {
namespace {

using Test = Condition::Test;

// Larger than the rank of any value of any type.
constexpr double kFar = 0x1p70;

bool is_text(const Value& value) { return std::holds_alternative<std::string>(value); }

double as_double(const Value& value) {
  const auto convert = []<class T>(const T& number) {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(number);
    return 0.0;
  };
  return std::visit(convert, value);
}

int64_t rank_of(double number) {
  const auto bits = std::bit_cast<int64_t>(number);
  return bits < 0 ? -(bits & INT64_MAX) : bits;
}

// Returns the ranks of the literal rounded up and rounded down to a value of the field's type.
std::pair<__int128_t, __int128_t> neighbours(const Value& literal, const Field& field) {
  if (const auto* text = std::get_if<std::string>(&literal)) {
    constexpr std::array<int64_t, 4> kMicroseconds = {86'400'000'000, 1'000'000, 1000, 1};
    const std::optional<int64_t> exact = parse_time(*text, {.unit = Field::TimeUnit::microseconds});
    require(exact.has_value(), shown(*text),
            " is not a time in ISO 8601, such as 2024-01-31T09:30:00");
    const int64_t below = parse_time(*text, {.unit = field.unit}).value();
    return {below + (below * kMicroseconds.at(static_cast<size_t>(field.unit)) != exact ? 1 : 0),
            below};
  }
  const double number = as_double(literal);
  require(!std::isnan(number), "NaN is missing, and a missing value passes no test");
  if (is_float(field.dtype)) {
    // Round the literal to the field's type, as a cell with the same digits would be rounded.
    const int64_t rank =
        rank_of(field.dtype == DType::float64 ? number
                : field.dtype == DType::float32
                    ? static_cast<float>(number)
                    : static_cast<double>(Float16{round_to_float16(number).nearest}));
    return {rank, rank};
  }
  if (const auto* whole = std::get_if<int64_t>(&literal)) return {*whole, *whole};
  if (const auto* whole = std::get_if<uint64_t>(&literal)) return {*whole, *whole};
  const double near = std::clamp(number, -kFar, kFar);
  return {static_cast<__int128_t>(std::ceil(near)), static_cast<__int128_t>(std::floor(near))};
}

void check_literal(const Value& literal, const Condition& condition, const Field& field) {
  const bool is_time = condition.meaning == Condition::Meaning::times;
  const bool suits = field.kind == Field::Kind::time
                         ? condition.meaning != Condition::Meaning::bools
                         : !is_time && is_text(literal) == is_string(field.dtype);
  if (suits) return;
  const bool holds_ids = field.kind == Field::Kind::hash || field.kind == Field::Kind::vocab;
  throw std::invalid_argument(concat(
      shown(field.name), " holds ", is_string(field.dtype) ? "text" : name_of(field.dtype),
      ", so give ", is_string(field.dtype) ? "a string" : "a number", ", not ",
      is_time            ? "a date"
      : is_text(literal) ? "a string"
                         : "a number",
      holds_ids ? "; that tests its id; to test the text, rename the field and filter on the column"
                : ""));
}

}  // namespace

Comparison::Comparison(const Condition& condition, const Field& field) try : test_(condition.test) {
  require(test_ >= Test::among || condition.values.size() == 1, "this test takes one value");
  const auto far = static_cast<Rank>(2 * kFar);
  for (const Value& literal : condition.values) {
    check_literal(literal, condition, field);
    if (is_string(field.dtype)) {
      texts_.push_back(std::get<std::string>(literal));
      continue;
    }
    const auto [above, below] = neighbours(literal, field);
    const Interval interval = test_ == Test::less       ? Interval{-far, above - 1}
                              : test_ == Test::at_most  ? Interval{-far, below}
                              : test_ == Test::greater  ? Interval{below + 1, far}
                              : test_ == Test::at_least ? Interval{above, far}
                                                        : Interval{above, below};
    if (interval.least <= interval.greatest) intervals_.push_back(interval);
  }
  std::ranges::sort(texts_);
  std::ranges::sort(intervals_, {}, &Interval::least);
} catch (const std::invalid_argument& fault) {
  throw std::invalid_argument(concat("in ", describe(condition), ": ", fault.what()));
}

bool Comparison::holds(Rank rank) const {
  if (intervals_.size() == 1)
    return (int{rank >= intervals_[0].least} & int{rank <= intervals_[0].greatest}) != 0;
  const auto found = std::ranges::lower_bound(intervals_, rank, {}, &Interval::greatest);
  return found != intervals_.end() && found->least <= rank;
}

bool Comparison::holds(std::string_view text) const {
  switch (test_) {
    case Test::less:
      return text < texts_[0];
    case Test::at_most:
      return text <= texts_[0];
    case Test::greater:
      return text > texts_[0];
    case Test::at_least:
      return text >= texts_[0];
    default:
      return std::binary_search(texts_.begin(), texts_.end(), text);
  }
}

void Comparison::narrow(const ColumnData& column, std::span<uint8_t> passes) const {
  const bool wanted = test_ != Test::unequal && test_ != Test::not_among;
  with_elements(column, [&]<class Elements>(Elements elements) {
    using T = ElementOf<Elements>;
    for (size_t row = 0; row < passes.size(); ++row) {
      if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string_view>) {
        passes[row] &= holds(elements[row]) == wanted ? 1 : 0;
      } else {
        const auto number = static_cast<double>(elements[row]);
        passes[row] &= int{holds(rank_of(number)) == wanted} & int{!std::isnan(number)};
      }
    }
  });
  for (size_t row = 0; column.validity && row < passes.size(); ++row)
    passes[row] &= column.is_null(row) ? 0 : 1;
}

Field field_for(const Condition& condition) {
  Field field{.name = condition.name, .columns = Column(condition.name), .dtype = DType::float64};
  const std::vector<Value>& values = condition.values;
  if (condition.meaning == Condition::Meaning::times) {
    std::tie(field.kind, field.dtype, field.unit) =
        std::tuple(Field::Kind::time, DType::int64, Field::TimeUnit::microseconds);
  } else if (condition.meaning == Condition::Meaning::bools) {
    field.dtype = DType::boolean;
  } else if (values.empty() || is_text(values[0])) {
    std::tie(field.kind, field.dtype) = std::pair(Field::Kind::text, DType::bytes);
  }
  // float64 lets a test such as > 10 accept decimal cells, but it cannot tell long ids apart.
  for (const Value& value : values) {
    if (std::holds_alternative<double>(value) || std::abs(as_double(value)) < 0x1p53) continue;
    const auto* natural = std::get_if<uint64_t>(&value);
    if (field.dtype != DType::uint64)
      field.dtype = natural != nullptr && *natural > INT64_MAX ? DType::uint64 : DType::int64;
  }
  return field;
}

std::string describe(const Condition& condition) {
  constexpr size_t kMostShown = 4;
  const auto write = []<class T>(const T& value) -> std::string {
    if constexpr (std::is_arithmetic_v<T>) {
      return shortest(value);
    } else {
      return shown(value);
    }
  };
  std::string values;
  for (size_t i = 0; i < std::min(condition.values.size(), kMostShown + 1); ++i)
    values +=
        concat(i == 0 ? "" : ", ", i < kMostShown ? std::visit(write, condition.values[i]) : "...");
  return concat('(', shown(condition.name), ", \"", kTests.at(static_cast<size_t>(condition.test)),
                "\", ", condition.test >= Test::among ? concat('[', values, ']') : values, ')');
}

}  // namespace rowcast
