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
  /// If a multibyte character can contain this byte, the text is converted before it is framed.
  std::optional<char> escape;
  bool zlib = false;  ///< Must be given, since zlib has no magic bytes.
  std::atomic<uint64_t>* bytes_read = nullptr;
  std::shared_ptr<RangeReader> ranges;  ///< The file's reader, if one is already open.
};

struct Text {
  std::unique_ptr<ByteSource> source;
  std::shared_ptr<RangeReader> ranges;  ///< Set if the text can be read from any offset.
  bool compressed = false;
  Compression resumable = Compression::none;  ///< The codec, if the text can have seek points.
  bool utf8 = false;  ///< Overrides `encoding`: the text was converted, or has a UTF-8 BOM.
};

Text open_text(Input& input, const TextOptions& options);

/// Wraps `source`, and adds the number of bytes that are read to `total`.
std::unique_ptr<ByteSource> count_bytes(std::unique_ptr<ByteSource> source,
                                        std::atomic<uint64_t>& total);

/// Whether the file's first bytes show a codec, or the file is in a compressed tar.
bool is_compressed(Input& input, const FileVersion& version);

}  // namespace rowcast
