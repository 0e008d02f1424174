// The part of a file that one shard reads.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/decompress.h"

namespace rowcast {

/// The records in [begin, end) of a file's text, as the file was when it was cut into shards.
struct Extent {
  static constexpr uint64_t kToEnd = UINT64_MAX;

  [[nodiscard]] bool is_whole() const { return begin == 0 && end == kToEnd; }
  /// Throws FileError unless the file is still the one that was cut.
  void check(const std::string& name, const FileVersion& now) const;

  FileVersion version;
  uint64_t begin = 0;  ///< 0 is the first record, wherever that is.
  uint64_t end = kToEnd;
  uint64_t line = 0;      ///< At `begin`, or 0 if no one has counted the lines before it.
  SeekPoint point;        ///< In a compressed file: the last one before `begin`.
  uint64_t file_end = 0;  ///< About where the bytes of its text end in the file.
};

/// The extent's text from `offset` on.
std::unique_ptr<ByteSource> read_extent(Input& input, const FileVersion& version,
                                        Compression compression, uint64_t offset);

}  // namespace rowcast
