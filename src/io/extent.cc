#include "io/extent.h"

#include <algorithm>

#include "rowcast/error.h"

namespace rowcast {
namespace {

// Gives exactly the first `size` bytes of a source, and throws if it has fewer.
class FirstBytes : public ByteSource {
 public:
  FirstBytes(std::unique_ptr<ByteSource> source, uint64_t size, std::string name)
      : source_(std::move(source)), left_(size), name_(std::move(name)) {}

  size_t read(char* to, size_t size) override {
    if (left_ == 0) return 0;
    const size_t count = source_->read(to, std::min<uint64_t>(size, left_));
    if (count == 0) throw_changed(name_);
    left_ -= count;
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  uint64_t left_;
  std::string name_;
};

}  // namespace

void Extent::check(const std::string& name, const FileVersion& now) const {
  // Another machine may know the same file by another inode.
  const bool was_touched = now.inode == version.inode && now.changed != version.changed;
  if (now.size == version.size && now.modified == version.modified && !was_touched) return;
  throw FileError(name,
                  "the file changed after the shards were planned, or this machine has another "
                  "version of it; plan them again");
}

std::unique_ptr<ByteSource> read_extent(Input& input, const FileVersion& version,
                                        Compression compression, uint64_t offset) {
  const Extent& extent = *input.extent;
  std::shared_ptr<RangeReader> ranges = input.open_ranges(version);
  if (compression == Compression::none)
    return read_through(std::move(ranges), offset, extent.file_end, extent.file_end);
  auto text = decompress(
      read_through(std::move(ranges), extent.point.bit / 8, version.size, extent.file_end),
      compression, input.name(), {extent.point});
  if (!text->discard(offset - extent.point.text)) throw_changed(input.name());
  if (extent.end == Extent::kToEnd) return text;
  return std::make_unique<FirstBytes>(std::move(text), extent.end - offset, input.name());
}

}  // namespace rowcast
