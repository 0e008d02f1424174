// What sets the kinds of field apart: a row for each.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "rowcast/schema.h"

namespace rowcast {

struct KindTraits {
  enum class Cells : uint8_t {
    numbers,  ///< A word above them is a header.
    times,
    words,  ///< Spaces around them count.
  };

  std::string_view name;  ///< In JSON.
  Cells cells;
  DType usual_dtype;
  bool chooses_dtype = false;
  bool takes_default = false;
  bool fits_in_list = true;
  bool merges = false;  ///< Many fields of one column may be converted as one.
};

inline constexpr std::array<KindTraits, 7> kKinds = {{
    {.name = "number",
     .cells = KindTraits::Cells::numbers,
     .usual_dtype = DType::float32,
     .chooses_dtype = true,
     .takes_default = true,
     .merges = true},
    {.name = "digits",
     .cells = KindTraits::Cells::numbers,
     .usual_dtype = DType::float32,
     .chooses_dtype = true,
     .fits_in_list = false},
    {.name = "text",
     .cells = KindTraits::Cells::words,
     .usual_dtype = DType::text,
     .chooses_dtype = true},
    {.name = "hash",
     .cells = KindTraits::Cells::words,
     .usual_dtype = DType::int64,
     .merges = true},
    {.name = "vocab", .cells = KindTraits::Cells::words, .usual_dtype = DType::int64},
    {.name = "time",
     .cells = KindTraits::Cells::times,
     .usual_dtype = DType::int64,
     .takes_default = true},
    {.name = "lookup",
     .cells = KindTraits::Cells::words,
     .usual_dtype = DType::int64,
     .chooses_dtype = true,
     .takes_default = true},
}};

inline const KindTraits& traits_of(const Field& field) {
  return kKinds.at(static_cast<size_t>(field.kind));
}
inline bool holds_words(const Field& field) {
  return traits_of(field).cells == KindTraits::Cells::words;
}
inline bool holds_numbers(const Field& field) {
  return traits_of(field).cells == KindTraits::Cells::numbers;
}

}  // namespace rowcast
