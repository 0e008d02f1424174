// Sources that decompress another. Each throws at the point where its input is cut or corrupt.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/input.h"

namespace rowcast {

/// A zip's members are dressed as gzip files, and differ only in messages.
enum class Compression : uint8_t { none, gzip, zip, zlib, zstd, bzip2, xz };

/// Enough of a file for `compression_of`.
inline constexpr size_t kMagicSize = 12;
Compression compression_of(std::string_view start);

/// Where decompressing can begin: between two members or frames, or two of gzip's blocks.
struct SeekPoint {
  uint64_t text = 0;  ///< Its offset in the text.
  uint64_t bit = 0;   ///< Its offset in the file.
  // Inside a gzip member: the CRC and size of its text so far, and the last 32 KiB of that.
  uint32_t crc = 0;
  uint32_t size = 0;
  std::string window;
};

struct Seeking {
  SeekPoint from;  ///< The source starts with the byte that holds this.
  /// If set, it is given the first point in each `spacing` bytes of text.
  std::function<void(const SeekPoint&)> found;
  uint64_t spacing = 1;
};

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       std::string name, Seeking seeking = {});

}  // namespace rowcast
