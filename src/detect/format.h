// Detection of JSON Lines and libsvm. Doubt throws std::invalid_argument.
#pragma once

#include <string_view>

#include "detect/layout.h"

namespace rowcast {

/// CSV, unless the head is plainly something else and the schema could be for that.
Format detect_format(std::string_view head, uint64_t line, const SchemaData& schema,
                     std::vector<Notice>& doubts);

/// For any format but CSV. `line` is that of the head.
void lay_out_format(Detected& found, Format format, std::string_view head, uint64_t line,
                    const SchemaData& schema);

}  // namespace rowcast
