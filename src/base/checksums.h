// CRCs. They use ISA-L if the build has it, and are several times slower otherwise. To continue a
// checksum, pass the previous result as `before`.
#pragma once

#include <cstdint>
#include <string_view>

namespace rowcast {

/// CRC-32C with no inversion before or after. Indexes store it.
uint32_t text_checksum(std::string_view text, uint32_t before = 0);

/// gzip's CRC-32.
uint32_t gzip_checksum(std::string_view text, uint32_t before);

}  // namespace rowcast
