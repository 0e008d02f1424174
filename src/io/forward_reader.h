// Ranges of the text of a compressed file that has no seek points.
#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "io/decompress.h"

namespace rowcast {

/// Keeps the decompressors of readers that are done, so that a later one can go on from there.
class ForwardReaders : public std::enable_shared_from_this<ForwardReaders> {
 public:
  explicit ForwardReaders(Compression compression) : compression_(compression) {}

  [[nodiscard]] Compression compression() const { return compression_; }
  /// For one thread at a time.
  std::shared_ptr<RangeReader> open(std::shared_ptr<Input> file, const FileVersion& version);

 private:
  class Reader;
  struct Parked {
    std::unique_ptr<ByteSource> text;
    uint64_t offset = 0;
    pid_t process = 0;
  };

  /// The nearest that is not past `offset`. It has no text if there is none.
  Parked take(uint64_t offset);
  void keep(Parked place);

  Compression compression_;
  std::vector<Parked> idle_;  ///< Guarded by the fork-safe mutex.
};

}  // namespace rowcast
