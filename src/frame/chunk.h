// Framed records, with the memory that they point into.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "frame/framer.h"

namespace rowcast {

struct FileLayout;

/// Where a record starts, in a file's text.
struct TextPosition {
  uint64_t offset = 0;
  uint64_t line = 1;
};

struct Chunk {
  Buffer text;
  size_t bytes = 0;
  Records records;
  std::vector<std::shared_ptr<const FileLayout>> files;
  std::vector<uint32_t> file_of;  ///< For each record, if there are several files.
  /// If `records.text` is shuffled: where each is in `records.lines` and `file_of`.
  std::vector<uint32_t> order;

  // Only if it is one stretch of one file.
  uint64_t offset = 0;
  TextPosition end;

  [[nodiscard]] TextPosition position_of(size_t record) const {
    if (record == records.size()) return end;
    return {offset + (records.text[record].data() - text.data()), records.lines[record]};
  }
  [[nodiscard]] const FileLayout& file(size_t record) const {
    return *files[file_of.empty() ? 0 : file_of[record]];
  }
};

/// Some of a chunk's records, counted in its shuffled order.
struct Piece {
  std::shared_ptr<const Chunk> chunk;
  size_t first = 0;
  size_t count = 0;
};

}  // namespace rowcast
