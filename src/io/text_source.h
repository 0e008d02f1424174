// From an input's bytes to its text: decompressed, and converted if it is UTF-16 or the like.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "io/decompress.h"

namespace rowcast {

struct TextOptions {
  std::optional<FileVersion> version;
  Access access = Access::consume;
  std::optional<std::string> encoding;
  std::optional<char> escape;  ///< Text is converted before it is framed, if that could hide one.
  bool zlib = false;           ///< It has no magic bytes to be known by.
  std::atomic<uint64_t>* bytes_read = nullptr;
  std::shared_ptr<RangeReader> ranges;  ///< The file's, if they are open already.
};

struct Text {
  std::unique_ptr<ByteSource> source;
  std::shared_ptr<RangeReader> ranges;  ///< If the text can be read from any offset.
  bool compressed = false;
  Compression resumable = Compression::none;  ///< The codec, if the text can have seek points.
  bool utf8 = false;  ///< Whatever `encoding` says: it was converted, or has UTF-8's mark.
};

Text open_text(Input& input, const TextOptions& options);

/// Adds what is read to `total`.
std::unique_ptr<ByteSource> count_bytes(std::unique_ptr<ByteSource> source,
                                        std::atomic<uint64_t>& total);

/// By its first bytes.
bool is_compressed(Input& input, const FileVersion& version);

}  // namespace rowcast
