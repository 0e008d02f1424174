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

  /// For one thread at a time.
  std::shared_ptr<RangeReader> open(std::shared_ptr<Input> file, const FileVersion& version);

 private:
  class Reader;
  struct Place {
    std::unique_ptr<Source> text;
    uint64_t offset = 0;
    pid_t process = 0;
  };

  /// The nearest that is not past `offset`. It has no text if there is none.
  Place take(uint64_t offset);
  void keep(Place place);

  Compression compression_;
  std::vector<Place> idle_;  ///< Guarded by the fork-safe mutex.
};

}  // namespace rowcast
