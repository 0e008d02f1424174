// From an input's bytes to its text: decompressed, and converted if it is UTF-16 or the like.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "io/input.h"

namespace rowcast {

struct TextOptions {
  std::optional<FileVersion> version;
  Access access = Access::consume;
  std::optional<std::string> encoding;
  bool zlib = false;  ///< It has no magic bytes to be known by.
  std::atomic<uint64_t>* bytes_read = nullptr;
};

struct Text {
  std::unique_ptr<Source> source;
  bool seekable = false;  ///< An offset in the text is that offset in the input.
  bool compressed = false;
  bool utf8 = false;  ///< Whatever `encoding` says: it was converted, or has UTF-8's mark.
};

Text open_text(Input& input, const TextOptions& options);

/// The text of a seekable input, from an offset.
std::unique_ptr<Source> open_text_at(Input& input, uint64_t offset, const TextOptions& options);

/// Reads `source` on a thread of its own, up to `bytes` ahead.
std::unique_ptr<Source> read_ahead(std::unique_ptr<Source> source, size_t bytes);

}  // namespace rowcast
