// Opening the part of a file that belongs to a shard.
#include <mutex>

#include "frame/chunk_reader.h"
#include "io/extent.h"
#include "scan/file_set.h"

namespace rowcast {
namespace {

// Counts the lines before an extent, but only when an error message needs a line number.
class LinesBefore {
 public:
  LinesBefore(std::shared_ptr<Input> input, FileLayout whole, size_t block)
      : input_(std::move(input)), whole_(std::move(whole)), block_(block) {}

  uint64_t count() {
    const std::scoped_lock lock(mutex_);
    if (count_) return *count_;
    const uint64_t end = input_->extent->begin;
    ChunkReader reader(SeamJoiner(whole_.name, whole_.framing, whole_.data_start, block_),
                       read_through(input_->open_ranges(whole_.version.value()),
                                    whole_.data_start.offset, end, end));
    while (reader.next()) continue;
    return count_.emplace(reader.position().line - 1);
  }

 private:
  std::shared_ptr<Input> input_;
  FileLayout whole_;
  size_t block_;
  std::mutex mutex_;
  std::optional<uint64_t> count_;
};

}  // namespace

OpenFile FileSet::open_extent(FileLayout layout) const {
  const std::shared_ptr<Input>& input = inputs()[layout.index];
  const Extent& extent = *input->extent;
  const size_t block = options_.sizes.read_block;
  if (extent.begin != 0) {
    if (extent.line == 0) {
      layout.line_in_file = [before = std::make_shared<LinesBefore>(input, layout, block)](
                                uint64_t line) { return before->count() + line; };
    }
    layout.data_start = {extent.begin, std::max<uint64_t>(extent.line, 1)};
    layout.doubts.clear();  // The shard that has the file's start reports them.
  }
  layout.framing.is_cut = extent.end != Extent::kToEnd;
  // A row follows the cut, so the blank lines before it are missing values.
  if (layout.framing.is_cut && layout.framing.blanks == Blanks::drop_trailing)
    layout.framing.blanks = Blanks::keep;
  layout.extent_codec = std::exchange(layout.resumable, Compression::none);
  layout.seekable = false;
  std::unique_ptr<ByteSource> text = text_from(layout, layout.data_start.offset);
  TextBlock head = TextBlock::read(*text, block);
  return {std::make_shared<const FileLayout>(std::move(layout)), std::move(head), std::move(text)};
}

}  // namespace rowcast
