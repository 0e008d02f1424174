// Dates and times, as counts since 1970 in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "schema/schema_data.h"

namespace rowcast {

/// In the field's format and unit, rounded down. Nothing if the text, which has no spaces around
/// it, is not such a time or names one that cannot be. A time with no zone is in UTC.
std::optional<int64_t> parse_time(std::string_view text, const Field& field);

/// None unless the text is an ISO 8601 time with dashes, of which microseconds lose no digit.
TimeForm form_of_time(std::string_view text);

}  // namespace rowcast
