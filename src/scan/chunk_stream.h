// The files' records in file order, with no index.
#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "scan/file_set.h"

namespace rowcast {

/// A place in a list of files. Offset 0 is the file's first record, wherever that is.
struct StreamPosition {
  uint64_t file = 0;
  TextPosition text;
};

class ChunkStream {
 public:
  /// Up to `ahead` bytes of compressed files are inflated before they are needed.
  ChunkStream(FileSet& file_set, FileVersions versions, StreamPosition start, size_t ahead);

  /// Null after the last.
  std::shared_ptr<const Chunk> next();

 private:
  struct Opened {
    OpenFile file;
    std::exception_ptr failure;  ///< Kept until the file's turn.
  };

  OpenFile open_next();

  FileSet& file_set_;
  FileVersions versions_;
  StreamPosition next_;
  size_t ahead_;
  std::deque<Opened> open_;
};

}  // namespace rowcast
