// Guesses what a cell that is not a number really holds, to suggest a fix.
#pragma once

#include <string>
#include <string_view>

namespace rowcast {

/// Whether the text is a number with thousands separators, such as "1,234" or "1 234 567".
bool has_grouped_digits(std::string_view text, char decimal);

/// Returns the advice for an error message. The text must have no spaces around it.
std::string advice_on_number(std::string_view text, char decimal, bool may_be_header);

/// Whether text starts as an array of objects does.
bool starts_json_array(std::string_view text);

}  // namespace rowcast
