// What the lists of zip and tar archives share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/standing.h"

namespace rowcast {

struct ArchiveMember : Listed {
  enum class Packing : uint8_t {
    whole,  ///< A file in its own right, which may be compressed.
    stored,
    deflated,
    encrypted,
    unsupported,
  };

  /// Where a symbolic link leads. A zip keeps that as the member's text.
  std::optional<std::string> link;
  uint64_t offset = 0;  ///< Of its bytes; in a zip, of the header in front of them.
  uint64_t size = 0;
  Packing packing = Packing::whole;
  // Only in a zip.
  uint32_t crc = 0;
  uint64_t text_size = 0;
};

}  // namespace rowcast
