// An entry in the listing of a zip or tar archive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/standing.h"

namespace rowcast {

struct ArchiveMember : Listed {
  enum class Packing : uint8_t {
    whole,  ///< The bytes are a complete file, which may itself be compressed.
    stored,
    deflated,
    encrypted,
    unsupported,
  };

  /// The target of a symbolic link. A zip stores that as the member's contents.
  std::optional<std::string> link;
  /// Where the member's data starts. `list_zip` gives its local header instead.
  uint64_t offset = 0;
  uint64_t size = 0;
  Packing packing = Packing::whole;
  // Only in a zip.
  uint32_t crc = 0;
  uint64_t text_size = 0;
};

}  // namespace rowcast
