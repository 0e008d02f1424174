// Moves forward through one file's text on the calling thread, a block at a time.
#pragma once

#include <memory>
#include <optional>

#include "frame/seam_joiner.h"

namespace rowcast {

class ChunkReader {
 public:
  /// Reads `first`, if it is given, and then `source`. `first` must start at a record.
  ChunkReader(SeamJoiner joiner, std::unique_ptr<ByteSource> source,
              std::optional<TextBlock> first = std::nullopt)
      : joiner_(std::move(joiner)), source_(std::move(source)), first_(std::move(first)) {}

  /// Returns null at the end. It reads at most one block, so a chunk may be empty.
  std::shared_ptr<Chunk> next();

  [[nodiscard]] TextPosition position() const { return joiner_.position(); }
  [[nodiscard]] ByteSource& source() const { return *source_; }

 private:
  SeamJoiner joiner_;
  std::unique_ptr<ByteSource> source_;
  std::optional<TextBlock> first_;
};

}  // namespace rowcast
