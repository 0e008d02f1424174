#include "oracle.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cfenv>
#include <clocale>
#include <cmath>
#include <cstdlib>

namespace rowcast::testing {
namespace {

std::string stripped(const std::string& text, const std::string& padding) {
  const size_t first = text.find_first_not_of(padding);
  return first == std::string::npos
             ? ""
             : text.substr(first, text.find_last_not_of(padding) + 1 - first);
}

std::string tidy(const std::string& cell) {
  std::string text = stripped(cell, " \t\n\v\f\r");
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

locale_t c_locale() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

double parse_rounding(const std::string& text, int mode) {
  std::fesetround(mode);
  const double value = strtod_l(text.c_str(), nullptr, c_locale());
  std::fesetround(FE_TONEAREST);
  return value;
}

double half_value(int bits) {
  return bits < 1024 ? std::ldexp(bits, -24) : std::ldexp(1024 + bits % 1024, bits / 1024 - 25);
}

// The text lies between its roundings down and up, which settles its side of any midpoint.
uint64_t nearest_half(const std::string& magnitude) {
  const double down = parse_rounding(magnitude, FE_DOWNWARD);
  const double up = parse_rounding(magnitude, FE_UPWARD);
  int low = 0;
  for (int step = 1 << 14; step != 0; step /= 2) {
    if (low + step < 0x7C00 && half_value(low + step) <= down) low += step;
  }
  const double middle = (half_value(low) + half_value(low + 1)) / 2;
  return low + (up > middle || (down == middle && low % 2 == 1) ? 1 : 0);
}

std::optional<uint64_t> float_bits(const std::string& text, DType dtype) {
  const bool is_word = text.find_first_of("in") != std::string::npos;
  const double wide = strtod_l(text.c_str(), nullptr, c_locale());
  if (dtype == DType::float64)
    return std::isinf(wide) && !is_word ? std::nullopt
                                        : std::optional(std::bit_cast<uint64_t>(wide));
  if (dtype == DType::float32) {
    const float value = strtof_l(text.c_str(), nullptr, c_locale());
    return std::isinf(value) && !is_word ? std::nullopt
                                         : std::optional<uint64_t>(std::bit_cast<uint32_t>(value));
  }
  const uint64_t sign = text[0] == '-' ? 0x8000 : 0;
  if (is_word) return sign | (std::isnan(wide) ? 0x7E00 : 0x7C00);
  const uint64_t bits = nearest_half(text.substr(sign != 0 ? 1 : 0));
  return bits == 0x7C00 ? std::nullopt : std::optional(sign | bits);
}

// A long double holds every 64-bit integer, and the text is one if it rounds alike both ways.
std::optional<uint64_t> integer_bits(const std::string& text, DType dtype) {
  if (text.find_first_of("in") != std::string::npos) return std::nullopt;
  std::fesetround(FE_DOWNWARD);
  const long double value = strtold_l(text.c_str(), nullptr, c_locale());
  std::fesetround(FE_UPWARD);
  const long double above = strtold_l(text.c_str(), nullptr, c_locale());
  std::fesetround(FE_TONEAREST);
  const int bits = dtype == DType::boolean ? 1 : static_cast<int>(8 * size_of(dtype));
  const long double low =
      dtype >= DType::int8 && dtype <= DType::int64 ? -std::ldexp(1.0L, bits - 1) : 0;
  if (value != above || value != std::floor(value) || value < low ||
      value >= low + std::ldexp(1.0L, bits)) {
    return std::nullopt;
  }
  const uint64_t all =
      value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
  return all & (UINT64_MAX >> (64 - bits));
}

enum class State : uint8_t { start, plain, quoted, closed, padding, faulty };

State step(State state, char c, char delimiter, bool trim) {
  const bool pads = trim && (c == ' ' || c == '\t') && c != delimiter;
  if (state == State::quoted) return c == '"' ? State::closed : State::quoted;
  if (c == delimiter) return State::start;
  if (state == State::start) return pads ? State::start : c == '"' ? State::quoted : State::plain;
  if (state == State::plain) return State::plain;
  if (state == State::closed && c == '"') return State::quoted;
  return pads ? State::padding : State::faulty;
}

}  // namespace

bool oracle_is_missing(std::string cell) {
  if (stripped(cell, " \t\n\v\f\r") == "\\N") return true;
  cell = tidy(cell);
  return cell.empty() || cell == "na" || cell == "n/a" || cell == "null" || cell == "none" ||
         cell == "?" || cell == "#n/a";
}

std::optional<uint64_t> oracle_number(std::string cell, DType dtype) {
  cell = tidy(cell);
  if (dtype == DType::boolean && (cell == "true" || cell == "false")) return cell == "true" ? 1 : 0;
  if (dtype == DType::boolean && (cell == "t" || cell == "f")) return cell == "t" ? 1 : 0;
  char* end = nullptr;
  strtod_l(cell.c_str(), &end, c_locale());
  if (cell.empty() || end != cell.data() + cell.size() ||
      cell.find_first_of("x(") != std::string::npos)
    return std::nullopt;
  return dtype <= DType::float64 ? float_bits(cell, dtype) : integer_bits(cell, dtype);
}

std::optional<std::u32string> oracle_characters(const std::string& text) {
  std::u32string characters;
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    const int ones = std::countl_one(lead);
    if (ones == 1 || ones > 4) return std::nullopt;
    uint32_t code = lead & (0x7F >> ones);
    for (int more = 1; more < ones; ++more, ++at) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) return std::nullopt;
      code = code << 6 | (text[at] & 0x3F);
    }
    const int needed = code < 0x80 ? 0 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    if (needed != ones || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return std::nullopt;
    characters += static_cast<char32_t>(code);
  }
  return characters;
}

OracleCells oracle_split(std::string line, char delimiter, bool trim) {
  line.erase(line.find_last_not_of("\r\n") + 1);
  std::vector<std::string> cells;
  std::string cell;
  State state = State::start;
  for (const char c : line + delimiter) {
    const State next = step(state, c, delimiter, trim);
    if (next == State::faulty) return std::nullopt;
    if (next == State::plain || (next == State::quoted && state != State::start)) cell += c;
    if (next == State::start && c == delimiter) {
      cells.push_back(trim && state == State::plain ? stripped(cell, " \t") : cell);
      cell.clear();
    }
    state = next;
  }
  return state == State::start ? OracleCells(cells) : std::nullopt;
}

std::vector<OracleRecord> oracle_records(const std::string& text, bool trim, bool comments) {
  std::vector<OracleRecord> records;
  uint64_t line = 1;
  for (size_t start = 0; start < text.size(); ++line) {
    const bool comment = comments && text[start] == '#';
    State state = State::start;
    size_t cell = start;
    size_t end = start;
    for (; end < text.size() && state != State::faulty && !comment; ++end) {
      if (state != State::quoted && (text[end] == '\r' || text[end] == '\n')) break;
      if (state == State::start) cell = end;
      state = step(state, text[end], ',', trim);
    }
    if (comment || state == State::faulty || state == State::quoted)
      end = std::min(text.find_first_of("\r\n", cell), text.size());
    if (!comment) records.push_back({text.substr(start, end - start), line});
    for (size_t at = start; at < end; ++at)
      line += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n') ? 1 : 0;
    const size_t feed = text.find_first_not_of('\r', end);
    start = feed != std::string::npos && text[feed] == '\n' ? feed + 1 : end + 1;
  }
  return records;
}

}  // namespace rowcast::testing
