// Facts about element types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rowcast/schema.h"

namespace rowcast {

inline bool is_float(DType dtype) { return dtype <= DType::float64; }
inline bool is_string(DType dtype) { return dtype >= DType::text; }
inline bool is_signed_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }

std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

/// The largest value of an integer or bool type.
uint64_t largest(DType dtype);
int64_t smallest(DType dtype);

/// A number as an element of `dtype`, in the low bytes, or nothing if the type cannot hold it.
std::optional<uint64_t> bits_of(const Value& value, DType dtype);

}  // namespace rowcast
