// The part of a file that one shard reads.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/decompress.h"

namespace rowcast {

/// The records in [begin, end) of a file's text, as the file was when the shards were planned.
struct Extent {
  static constexpr uint64_t kToEnd = UINT64_MAX;

  [[nodiscard]] bool is_whole() const { return begin == 0 && end == kToEnd; }
  /// Throws FileError if the file has changed since the shards were planned.
  void check(const std::string& name, const FileVersion& now) const;

  FileVersion version;
  uint64_t begin = 0;  ///< 0 means the first record, whatever its offset.
  uint64_t end = kToEnd;
  uint64_t line = 0;  ///< The line number at `begin`, or 0 if it is not known.
  SeekPoint point;    ///< In a compressed file, the last seek point before `begin`.
  /// Where the extent ends in the file. It is approximate if the file is compressed.
  uint64_t file_end = 0;
};

/// The extent's text from `offset` on.
std::unique_ptr<ByteSource> read_extent(Input& input, const FileVersion& version,
                                        Compression compression, uint64_t offset);

}  // namespace rowcast
