// Reads ranges of a compressed file's text without seek points, by decompressing forward.
#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "io/decompress.h"

namespace rowcast {

/// Keeps the decompressors of finished readers, so that a later reader can continue from one
/// instead of from the start of the file.
class ForwardReaders : public std::enable_shared_from_this<ForwardReaders> {
 public:
  explicit ForwardReaders(Compression compression) : compression_(compression) {}

  [[nodiscard]] Compression compression() const { return compression_; }
  /// Only one thread at a time may use the reader that this returns.
  std::shared_ptr<RangeReader> open(std::shared_ptr<Input> file, const FileVersion& version);

 private:
  class Reader;
  struct Parked {
    std::unique_ptr<ByteSource> text;
    uint64_t offset = 0;
    pid_t process = 0;
  };

  /// Removes and returns the nearest decompressor at or before `offset`. Its `text` is null if
  /// there is none.
  Parked take(uint64_t offset);
  void keep(Parked place);

  Compression compression_;
  std::vector<Parked> idle_;  ///< Guarded by the fork-safe mutex.
};

}  // namespace rowcast
