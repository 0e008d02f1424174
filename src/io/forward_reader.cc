#include "io/forward_reader.h"

#include <unistd.h>

#include <utility>

#include "base/fork_safe.h"

namespace rowcast {

class ForwardReaders::Reader : public RangeReader {
 public:
  Reader(std::shared_ptr<ForwardReaders> pool, std::shared_ptr<Input> file,
         const FileVersion& version)
      : pool_(std::move(pool)), file_(std::move(file)), version_(version) {}
  ~Reader() override { pool_->keep(std::move(place_)); }

  void read(std::span<const ByteRange> ranges, char* to) override {
    for (const auto& [offset, size] : ranges) {
      // Take the decompressor out of `place_`, so that it is discarded if a read throws.
      Parked place = std::exchange(place_, {});
      if (!place.text || place.offset > offset) place = pool_->take(offset);
      if (!place.text) {
        auto bytes = read_through(file_->open_ranges(version_), 0, version_.size);
        place.text = decompress(std::move(bytes), pool_->compression_, file_->name());
      }
      if (!place.text->discard(offset - place.offset) || place.text->read_fully(to, size) != size)
        throw_changed(file_->name());
      place_ = {std::move(place.text), offset + size, getpid()};
      to += size;
    }
  }

 private:
  std::shared_ptr<ForwardReaders> pool_;
  std::shared_ptr<Input> file_;
  FileVersion version_;
  Parked place_;
};

std::shared_ptr<RangeReader> ForwardReaders::open(std::shared_ptr<Input> file,
                                                  const FileVersion& version) {
  return std::make_shared<Reader>(shared_from_this(), std::move(file), version);
}

ForwardReaders::Parked ForwardReaders::take(uint64_t offset) {
  const std::scoped_lock lock(fork_safe_mutex<ForwardReaders>());
  auto best = idle_.end();
  for (auto place = idle_.begin(); place != idle_.end(); ++place) {
    const bool is_usable = place->offset <= offset && place->process == getpid();
    if (is_usable && (best == idle_.end() || place->offset > best->offset)) best = place;
  }
  if (best == idle_.end()) return {};
  Parked taken = std::move(*best);
  idle_.erase(best);
  return taken;
}

void ForwardReaders::keep(Parked place) {
  constexpr size_t kMostIdle = 4;
  if (!place.text) return;
  Parked dropped;
  const std::scoped_lock lock(fork_safe_mutex<ForwardReaders>());
  idle_.push_back(std::move(place));
  if (idle_.size() <= kMostIdle) return;
  dropped = std::move(idle_.front());
  idle_.erase(idle_.begin());
}

}  // namespace rowcast
