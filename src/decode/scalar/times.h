// Dates and times, as counts since 1970 in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "schema/schema_data.h"

namespace rowcast {

/// Parses text in the field's format, and rounds down to its unit. Returns nothing if the text does
/// not match, or the time does not exist. The text must have no spaces around it. A time with no
/// zone is taken as UTC.
std::optional<int64_t> parse_time(std::string_view text, const Field& field);

/// Returns `none` unless the text is an ISO 8601 date or time with dashes, and is exact in
/// microseconds.
TimeForm form_of_time(std::string_view text);

}  // namespace rowcast
