#include "infer/column_notes.h"

#include <algorithm>

#include "base/text.h"
#include "decode/errors/advice.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

bool has_unit(std::string_view cell, char decimal) {
  constexpr std::string_view kUnits =
      " % ‰ $ € £ ¥ ₹ ₩ ₽ us$ r$ usd eur gbp chf jpy cny inr kr mg g kg lb lbs oz mm cm m km mi ft "
      "m² m2 ml l ms s sec min h kb mb gb tb ° °c °f w kw kwh hp hz mhz ghz mph km/h ";
  const std::string_view number = strip_to_digits(cell);
  if (number.empty()) return false;
  if (!DecimalText::scan(number, '.') && !DecimalText::scan(number, ',') &&
      !has_grouped_digits(number, decimal))
    return false;
  const auto bare = [](std::string_view text) {
    std::string unit = lowercase(text);
    std::erase_if(
        unit, [](char c) { return std::string_view(" +-.()").find(c) != std::string_view::npos; });
    return unit.starts_with("\u00A0") ? unit.substr(2) : unit;
  };
  const std::string before = bare({cell.begin(), number.begin()});
  const std::string after = bare({number.end(), cell.end()});
  // A letter in front makes an id, as in m12.
  if (before.empty() == after.empty() ||
      (before.size() <= 2 &&
       std::ranges::any_of(before, [](char c) { return c >= 'a' && c <= 'z'; }) && before != "r$"))
    return false;
  // Capitals make a label, as in 4G.
  if (after.size() == 1 && after != "w" && after != "l" && cell.back() != after[0]) return false;
  return kUnits.find(concat(' ', before, after, ' ')) != std::string_view::npos;
}

}  // namespace

void ColumnNotes::add(std::string_view cell, Evidence evidence, char decimal, std::string_view path,
                      uint64_t line) {
  if (digits_ != 0) {
    const bool is_alike =
        digits_.value_or(cell.size()) == cell.size() && std::ranges::all_of(cell, is_digit);
    digits_ = is_alike ? cell.size() : 0;
    are_bits_ &= cell.find_first_not_of("01") == std::string_view::npos;
    has_leading_zero_ |= cell.starts_with('0');
  }
  if (evidence.has_gaps()) return;
  if (!evidence.has_words()) {
    ++numbers_;
    is_on_top_ = false;
    if (decimal == ',') add_decimal_comma(cell, path, line);
    return;
  }
  cell = clip(cell, 100);
  words_on_top_ += is_on_top_ ? 1 : 0;
  grouped_ += grouped_ == words_ && has_grouped_digits(cell, decimal) ? 1 : 0;
  with_units_ += with_units_ == words_ && has_unit(cell, decimal) ? 1 : 0;
  with_commas_ += with_commas_ == words_ && cell.find(',') != std::string_view::npos &&
                          DecimalText::scan(cell, ',')
                      ? 1
                      : 0;
  if (words_++ == 0) first_word_ = {std::string(cell), std::string(path), line};
  if (cell == first_word_.text || cell == second_word_) return;
  has_varied_words_ |= !std::exchange(second_word_, cell).empty();
}

// Writers of decimals either drop trailing zeros or give every number the same digits. A column
// that does neither may hold lists.
void ColumnNotes::add_decimal_comma(std::string_view cell, std::string_view path, uint64_t line) {
  const bool had_comma = votes_.commas != 0;
  votes_.add(cell, 0);
  if (!had_comma && votes_.commas != 0) first_comma_ = {std::string(cell), std::string(path), line};
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos || cell.find_first_of("eE") != std::string_view::npos) return;
  const size_t digits = cell.size() - comma - 1;
  shortest_fraction_ = std::min(shortest_fraction_, digits);
  if (cell.ends_with('0') && digits > padded_fraction_) {
    padded_fraction_ = digits;
    padded_ = {std::string(cell), std::string(path), line};
  }
}

void ColumnNotes::add_late_word(CellExample place) {
  if (words_++ != 0) return;
  is_late_ = true;
  first_word_ = std::move(place);
}

const CellExample* ColumnNotes::odd_word() const {
  const bool is_label = std::ranges::count_if(first_word_.text, is_space) < 2;
  const bool are_few =
      10 * words_ <= numbers_ || (is_label && !has_varied_words_ && 2 * words_ <= numbers_);
  const bool are_headings = is_label && words_on_top_ == words_ && words_ <= 3 * files_;
  const bool is_odd = numbers_ != 0 && (is_late_ || are_few || are_headings || grouped_ == words_);
  return words_ != 0 && is_odd ? &first_word_ : nullptr;
}

uint32_t ColumnNotes::packed_digits() const {
  // Longer than any id or hash that is written in decimal.
  constexpr size_t kFewestOfAnyDigit = 40;
  const size_t digits = digits_.value_or(0);
  const bool is_packed =
      digits >= kFewestOfAnyDigit || (digits > 1 && are_bits_ && (has_leading_zero_ || digits > 8));
  return is_packed && digits <= kMostColumns ? static_cast<uint32_t>(digits) : 0;
}

const CellExample* ColumnNotes::likely_list() const {
  return padded_fraction_ > shortest_fraction_ ? &padded_ : nullptr;
}

}  // namespace rowcast
