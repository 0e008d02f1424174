// Sources that decompress another source. They throw on reaching truncated or corrupt data.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/input.h"

namespace rowcast {

/// `zip` is a zip member wrapped as a gzip file. It differs from `gzip` only in error messages.
enum class Compression : uint8_t { none, gzip, zip, zlib, zstd, bzip2, xz };

/// How many of a file's first bytes `compression_of` needs.
inline constexpr size_t kMagicSize = 12;
Compression compression_of(std::string_view start);

/// A place where decompression can resume: between members, frames or gzip's deflate blocks.
struct SeekPoint {
  uint64_t text = 0;  ///< The offset in the decompressed text, in bytes.
  uint64_t bit = 0;   ///< The offset in the compressed file, in bits.
  // Inside a gzip member: the CRC, the size and the last 32 KiB of the member's text so far.
  uint32_t crc = 0;
  uint32_t size = 0;
  std::string window;
};

struct Seeking {
  SeekPoint from;  ///< Where to resume. The source must start at the byte that holds this bit.
  /// If set, it is called with the first seek point in each `spacing` bytes of text.
  std::function<void(const SeekPoint&)> found;
  uint64_t spacing = 1;
};

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       std::string name, Seeking seeking = {});

}  // namespace rowcast
