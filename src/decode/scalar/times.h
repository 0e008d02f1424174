// Dates and times, as counts since 1970 in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rowcast/schema.h"

namespace rowcast {

/// In the field's format and unit, rounded down. Nothing if the text, which has no spaces around
/// it, is not such a time or names one that cannot be. A time with no zone is in UTC.
std::optional<int64_t> parse_time(std::string_view text, const Field& field);

}  // namespace rowcast
