// Sources that decompress another. Each throws at the point where its input is cut or corrupt.
#pragma once

#include <memory>
#include <string>

#include "io/input.h"

namespace rowcast {

enum class Compression : uint8_t { none, gzip, zlib, zstd };

std::unique_ptr<Source> decompress(std::unique_ptr<Source> source, Compression compression,
                                   std::string name);

}  // namespace rowcast
