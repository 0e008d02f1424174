#include "decode/errors/advice.h"

#include <algorithm>

#include "base/text.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool parses(std::string_view text, char decimal) {
  return parse_number(text, DType::float64, decimal, Grammar::standard).fault == NumberFault::none;
}

char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

// Each run of digits becomes one 9, so "2024-01-31" is "9-9-9".
std::string outline_of(std::string_view text) {
  std::string outline;
  for (const char c : text) {
    if (!is_digit(c) || !outline.ends_with('9')) outline += is_digit(c) ? '9' : c;
  }
  return outline;
}

bool is_hexadecimal(std::string_view text) {
  const bool is_marked = equals_lower(text.substr(0, 2), "0x");
  return (is_marked || (text.size() >= 6 && std::ranges::any_of(text, is_digit))) &&
         text.find_first_not_of("0123456789abcdefABCDEF", is_marked ? 2 : 0) ==
             std::string_view::npos;
}

}  // namespace

bool has_grouped_digits(std::string_view text, char decimal) {
  std::string bare;
  for (size_t at = 0; at < text.size(); ++at) {
    // French groups digits with no-break spaces.
    const size_t space = text.substr(at).starts_with("\u00A0")   ? 2
                         : text.substr(at).starts_with("\u202F") ? 3
                                                                 : 0;
    at += std::max<size_t>(space, 1) - 1;
    const bool is_mark = space != 0 || text[at] == other_mark(decimal) ||
                         std::string_view(" '_").find(text[at]) != std::string_view::npos;
    const size_t digits = std::min(text.find_first_not_of(kDigits, at + 1), text.size()) - at - 1;
    if (!is_mark || digits < 2 || digits > 3 || at == 0) bare += text[at];
  }
  return bare.size() < text.size() && parses(bare, decimal);
}

std::string advice_on_number(std::string_view text, char decimal, bool may_be_header) {
  if (const char other = other_mark(decimal);
      text.find(other) != std::string_view::npos && parses(text, other)) {
    return concat("if \"", other, "\" is the decimal mark, set decimal=\"", other,
                  "\"; if it groups digits, remove it: grouped digits are not read");
  }
  if (has_grouped_digits(text, decimal))
    return "grouped digits are not read; remove the thousands separators";
  if (parses(text, decimal))
    return "an integer cannot hold it; use a float dtype, or list it in na=";
  const std::string outline = outline_of(text);
  for (const std::string_view date : {"9-9-9", "9/9/9", "9.9.9", "9:9:9"}) {
    if (outline.starts_with(date)) return "it looks like a date or a time; use Time";
  }
  if (is_hexadecimal(text)) return "it looks like a hexadecimal id; set base=16, or use Hash";
  if (outline.find(":9") != std::string::npos || outline.find(":-9") != std::string::npos)
    return "it looks like a key:value pair; use Pairs, or Text";
  if (text.starts_with('#') && !is_digit(text.back()))
    return "it is a spreadsheet's error; fix its formula, or list it in na= and set default=";
  if (outline.find_first_of("[{") == 0 || outline.starts_with("9 9") || outline.starts_with("9|9"))
    return "it looks like a list; use List";
  if (const std::string_view number = strip_to_digits(text);
      !number.empty() && parses(number, decimal))
    return "a unit, percent or currency sign is not part of a number; remove it, or use Text, or "
           "Lookup if it is a label";
  if (equals_lower(text, "true") || equals_lower(text, "false"))
    return R"(it is a bool; set dtype="bool", or use Lookup)";
  return concat(
      "if it marks a missing value, list it in na= and set default=; if the column holds words, "
      "use Text, or Lookup for labels",
      may_be_header ? "; if this row is a header, set header=True" : "");
}

bool starts_json_array(std::string_view text) {
  return std::ranges::all_of(std::string_view("[{\""), [&](char mark) {
    text = strip_spaces(text);
    if (!text.starts_with(mark)) return false;
    text.remove_prefix(1);
    return true;
  });
}

}  // namespace rowcast
