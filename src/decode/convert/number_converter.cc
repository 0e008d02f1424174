#include "decode/convert/number_converter.h"

#include <algorithm>
#include <cstring>

#include "base/float16.h"
#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// Start on a higher rung when it proves more than 1 in this many cells that the lower declined.
constexpr size_t kDeclinedShare = 16;
// A separate pass to blank the missing word pays off when it is over 1 in this many cells.
constexpr size_t kMissingShare = 128;

// The type that the kernels write for this field. It may be wider than the field's dtype.
DType lane_type(const Field& field) {
  const DType dtype = field.dtype;
  if (field.base == 16) return dtype == DType::uint64 ? dtype : DType::int64;
  if (is_float(dtype)) return dtype == DType::float64 ? DType::float64 : DType::float32;
  return size_of(dtype) == 8 || dtype == DType::uint32 ? DType::int64 : DType::int32;
}

Ladder ladder_for(const Kernels& kernels, DType lanes, uint32_t base, Grammar grammar) {
  if (base == 16) return lanes == DType::int64 ? kernels.hex_int64 : kernels.hex_uint64;
  if (is_float(lanes)) return lanes == DType::float32 ? kernels.float32 : kernels.float64;
  const Ladder& ladder = lanes == DType::int32 ? kernels.int32 : kernels.int64;
  // The last rung accepts "260.0" as an integer, which only the standard grammar allows outright.
  return ladder.first(ladder.size() - (grammar == Grammar::standard ? 0 : 1));
}

template <class Wide, class Narrow>
uint32_t* narrow_integers(const void* from, size_t count, DType dtype, char* to,
                          uint32_t* declined) {
  const auto* wide = static_cast<const Wide*>(from);
  auto* narrow = reinterpret_cast<Narrow*>(to);
  const auto low = static_cast<Wide>(smallest(dtype));
  const auto high = static_cast<Wide>(std::min<uint64_t>(largest(dtype), INT64_MAX));
  unsigned any_outside = 0;
  for (size_t i = 0; i < count; ++i) {
    narrow[i] = static_cast<Narrow>(wide[i]);
    any_outside |= static_cast<unsigned>(wide[i] < low) | static_cast<unsigned>(wide[i] > high);
  }
  for (uint32_t i = 0; any_outside != 0 && i < count; ++i) {
    if (wide[i] < low || wide[i] > high) *declined++ = i;
  }
  return declined;
}

// Rounding twice is safe unless the float32 is exactly halfway between two float16 values, since
// every such midpoint is itself a float32.
uint32_t* narrow_floats(const void* from, size_t count, char* to, uint32_t* declined) {
  for (uint32_t i = 0; i < count; ++i) {
    const Float16Rounding rounding = round_to_float16(static_cast<const float*>(from)[i]);
    reinterpret_cast<uint16_t*>(to)[i] = rounding.nearest;
    if (rounding.tie || is_infinite_float16(rounding.nearest)) *declined++ = i;
  }
  return declined;
}

// Lists in `declined` the values that the plain path must judge.
uint32_t* narrow(const void* from, DType lanes, size_t count, DType dtype, char* to,
                 uint32_t* declined) {
  const bool is_wide = lanes == DType::int64;
  if (dtype == DType::float16) return narrow_floats(from, count, to, declined);
  switch (size_of(dtype)) {
    case 1:
      return (is_wide ? narrow_integers<int64_t, uint8_t>
                      : narrow_integers<int32_t, uint8_t>)(from, count, dtype, to, declined);
    case 2:
      return (is_wide ? narrow_integers<int64_t, uint16_t>
                      : narrow_integers<int32_t, uint16_t>)(from, count, dtype, to, declined);
    case 4:
      return narrow_integers<int64_t, uint32_t>(from, count, dtype, to, declined);
    default:
      return narrow_integers<int64_t, uint64_t>(from, count, dtype, to, declined);
  }
}

bool is_untidy(std::string_view cell) {
  return !cell.empty() && (is_space(cell.front()) || is_space(cell.back()) || cell.front() == '+');
}

}  // namespace

void NumberConverter::convert(const Cells& cells, const Group& group, const Plan& plan,
                              const Kernels* kernels, Tuning& tuning, char* out,
                              std::vector<uint32_t>& failed) {
  const Field& field = *group.field;
  const size_t size = size_of(field.dtype);
  const auto convert_plainly = [&](uint32_t i) {
    const ParsedNumber parsed = parse_cell(cells[i], group, plan);
    copy_element(out + i * size, &parsed.bits, size);
    if (parsed.fault != NumberFault::none) failed.push_back(i);
  };
  if (kernels == nullptr) {
    for (uint32_t i = 0; i < cells.count; ++i) convert_plainly(i);
    return;
  }

  // Now and then, see whether the data has become simpler.
  if (++tuning.calls % 64 == 0) {
    tuning.rung = static_cast<uint8_t>(std::max(tuning.rung - 1, 0));
    tuning.tidy = false;
  }
  const DType lanes = lane_type(field);
  const bool direct = lanes == field.dtype;
  const std::optional<uint64_t> fill =
      direct || !group.fill
          ? group.fill
          : bits_of(field.defaults.empty() ? *field.default_value : field.defaults[0], lanes);
  const NumberRules rules{plan.shape.syntax.decimal, group.widens, fill.has_value(),
                          fill.value_or(0)};
  char* values = direct ? out : reinterpret_cast<char*>(room_for(wide_values_, cells.count));
  room_for(declined_, 2 * cells.count);
  Cells ready = tuning.blanks_word ? blanked(cells, *kernels, tuning) : cells;
  if (tuning.tidy || group.numeric_na || (field.base == 16 && field.na))
    ready = tidied(ready, field, plan.grammar());
  ready.lookahead = cells.lookahead;
  size_t count = climb(ready, ladder_for(*kernels, lanes, field.base, plan.grammar()), rules,
                       size_of(lanes), tuning, values);
  if (!direct)
    count =
        narrow(values, lanes, cells.count, field.dtype, out, &declined_[count]) - declined_.data();

  size_t untidy = 0;
  size_t words = 0;
  for (const uint32_t i : std::span(declined_).first(count)) {
    convert_plainly(i);
    untidy += is_untidy(cells[i]) ? 1 : 0;
    if (cells[i].empty() || !is_missing(cells[i], field, plan.grammar())) continue;
    if (words++ == 0 && !tuning.blanks_word) tuning.missing_word = cells[i];
  }
  if (words > cells.count / kMissingShare && tuning.missing_word.size() <= sizeof(uint64_t))
    tuning.blanks_word = true;
  if (untidy > cells.count / 8) tuning.tidy = true;
}

Cells NumberConverter::tidied(const Cells& cells, const Field& field, Grammar grammar) {
  tidied_.make_room(cells.count);
  for (size_t i = 0; i < cells.count; ++i) {
    std::string_view cell = cells[i];
    if (field.na && is_missing(cell, field, grammar)) {
      cell = cell.substr(0, 0);
    } else if (const std::string_view bare = strip_spaces(cell); !bare.empty()) {
      cell = bare.substr(bare.size() > 1 && bare[0] == '+' && is_digit(bare[1]) ? 1 : 0);
    }
    tidied_.set(i, cells.text, cell);
  }
  return tidied_.cells(cells.text, cells.count);
}

Cells NumberConverter::blanked(Cells cells, const Kernels& kernels, Tuning& tuning) {
  uint32_t* before = room_for(blanked_, cells.count);
  const size_t found = kernels.blank_word(cells, tuning.missing_word, before);
  tuning.blanks_word = 2 * found > cells.count / kMissingShare;
  cells.before = before;
  return cells;
}

size_t NumberConverter::climb(const Cells& cells, std::span<const NumberKernel> ladder,
                              const NumberRules& rules, size_t size, Tuning& tuning, char* out) {
  const size_t top = ladder.size() - 1;
  const size_t few = cells.count / kDeclinedShare;
  size_t rung = std::min<size_t>(tuning.rung, top);
  size_t count = ladder[rung](cells, rules, out, declined_.data());
  while (count != 0 && rung < top) {
    rung = count <= few ? top : rung + 1;
    const size_t left = retry(cells, count, ladder[rung], rules, size, out);
    if (count - left > few) tuning.rung = static_cast<uint8_t>(rung);
    count = left;
  }
  return count;
}

size_t NumberConverter::retry(const Cells& cells, size_t count, NumberKernel kernel,
                              const NumberRules& rules, size_t size, char* out) {
  retried_.make_room(count);
  for (size_t i = 0; i < count; ++i) {
    retried_.before[i] = cells.before[declined_[i]];
    retried_.end[i] = cells.end[declined_[i]];
  }
  char* values = reinterpret_cast<char*>(room_for(retried_values_, count));
  const size_t left =
      kernel(retried_.cells(cells.text, count), rules, values, room_for(declined_again_, count));
  for (size_t i = 0; i < count; ++i)
    copy_element(out + declined_[i] * size, values + i * size, size);
  for (size_t i = 0; i < left; ++i) declined_[i] = declined_[declined_again_[i]];
  return left;
}

}  // namespace rowcast
