#include "reader/block_loader.h"

#include <cstring>

#include "base/interrupts.h"
#include "base/text.h"
#include "order/segment_scan.h"

namespace rowcast {
namespace {

// Asking for what is already in memory would cost a tenth of decoding it, so a few spots decide.
constexpr size_t kProbes = 8;

// A mix, or a resumed epoch, may have a block twice in a row. It is read once.
bool repeats(std::span<const BlockPart> parts, size_t i) {
  return i != 0 && parts[i].file == parts[i - 1].file && parts[i].offset == parts[i - 1].offset;
}

// Calls `use(file, ranges)` for each run of one file's blocks, with neighbours merged.
template <class Use>
void for_each_file(std::span<const BlockPart> parts, Use use) {
  std::vector<ByteRange> ranges;
  for (size_t i = 0; i < parts.size(); ++i) {
    const BlockPart& part = parts[i];
    if (!ranges.empty() && ranges.back().offset + ranges.back().size == part.offset) {
      ranges.back().size += part.bytes;
    } else if (!repeats(parts, i)) {
      ranges.push_back({part.offset, part.bytes});
    }
    if (i + 1 < parts.size() && parts[i + 1].file == part.file) continue;
    use(part.file, std::span<const ByteRange>(ranges));
    ranges.clear();
  }
}

}  // namespace

std::shared_ptr<RangeReader> BlockLoader::ranges_of(uint32_t file) {
  OpenRanges& kept = kept_open_.at(file % kept_open_.size());
  std::unique_lock lock(mutex_);
  if (kept.ranges && kept.file == file) return kept.ranges;
  lock.unlock();
  OpenRanges opened{file, files_.open_ranges(layout_of(file))};
  std::shared_ptr<RangeReader> ranges = opened.ranges;
  lock.lock();
  std::swap(kept, opened);
  lock.unlock();
  return ranges;
}

void BlockLoader::read_stream(uint32_t file, std::span<const ByteRange> ranges, char* to) {
  const FileLayout& layout = layout_of(file);
  std::unique_ptr<OpenStream>& open = streams_[file];
  if (!open || open->offset > ranges[0].offset)
    open = std::make_unique<OpenStream>(OpenStream{files_.text_from(layout, 0)});
  for (const auto& [offset, size] : ranges) {
    if (!open->source->discard(offset - open->offset) || open->source->read_fully(to, size) != size)
      index_.refuse(file);
    open->offset = offset + size;
    to += size;
  }
  if (open->offset != index_.files[file].end) return;
  // A compressed file's checksum is verified only on reading past its last byte.
  if (open->source->discard(1)) index_.refuse(file);
  open.reset();
}

uint64_t BlockLoader::frame_block(const BlockPart& part, const char* text, Records& records) const {
  const Index::File& file = index_.files[part.file];
  const Framing& framing = file.layout->framing;
  const std::string_view block(text, part.bytes);
  if (file.is_copy && text_checksum(block) != part.checksum) index_.refuse(part.file);
  const size_t known = records.size();
  const size_t empty_rows = records.empty_rows.size();
  const size_t rows = part.block_rows;
  uint64_t line = part.line;
  frame(block, true, framing, line, records, {.records = rows + 1});
  const bool ends_file = part.offset + part.bytes == file.end;
  if (ends_file && framing.blanks == Blanks::drop_trailing)
    records.resize(records.size_without_trailing_blanks(known));
  if (records.size() - known != rows || !(ends_file || is_line_end(block.back())))
    index_.refuse(part.file);
  if (part.rows == rows) return line;
  std::vector<uint16_t> kept;
  order_.list_rows(part, kept);
  for (size_t i = 0; i < kept.size(); ++i) {
    records.text[known + i] = records.text[known + kept[i]];
    records.lines[known + i] = records.lines[known + kept[i]];
  }
  records.resize(known + kept.size());
  // Whoever has the block's first row reports them.
  if (kept[0] != 0) records.empty_rows.resize(empty_rows);
  return line;
}

uint64_t BlockLoader::load(std::span<const BlockPart> parts, char* to, Records& records) {
  char* end = to;
  for_each_file(parts, [&](uint32_t file, std::span<const ByteRange> ranges) {
    size_t bytes = 0;
    for (const ByteRange& range : ranges) bytes += range.size;
    if (layout_of(file).seekable) {
      ranges_of(file)->read(ranges, end);
      files_.options().progress->done += bytes;
    } else {
      read_stream(file, ranges, end);
    }
    end += bytes;
  });
  std::memset(end, 0, kPadding);
  uint64_t line = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i != 0 && !repeats(parts, i)) to += parts[i - 1].bytes;
    line = frame_block(parts[i], to, records);
  }
  return line;
}

void BlockLoader::prefetch(std::span<const BlockPart> parts) {
  bool is_cached = true;
  for (size_t i = 0; is_cached && i < std::min(kProbes, parts.size()); ++i) {
    const BlockPart& part = parts[share_start(parts.size(), i, std::min(kProbes, parts.size()))];
    is_cached = !layout_of(part.file).seekable ||
                ranges_of(part.file)->is_cached(part.offset + part.bytes - 1);
  }
  if (is_cached) return;
  for_each_file(parts, [&](uint32_t file, std::span<const ByteRange> ranges) {
    InterruptCheck::check();
    if (layout_of(file).seekable) ranges_of(file)->prefetch(ranges);
  });
}

}  // namespace rowcast
