#include "reader/block_loader.h"

#include <unistd.h>

#include <cstring>

#include "base/interrupts.h"
#include "base/text.h"
#include "index/packed_counts.h"

namespace rowcast {
namespace {

// Prefetching cached data would cost a tenth of decoding it, so probe the page cache first.
constexpr size_t kProbes = 8;

// A mix, or a resumed epoch, may have a block twice in a row. It is read once.
bool repeats(std::span<const BlockPart> parts, size_t i) {
  return i != 0 && parts[i].file == parts[i - 1].file && parts[i].offset == parts[i - 1].offset;
}

IndexBlock block_of(const BlockPart& part) {
  return {.offset = part.offset,
          .line = part.line,
          .bytes = part.bytes,
          .checksum = part.checksum,
          .records = static_cast<uint32_t>(part.records)};
}

void append_merged(std::vector<ByteRange>& ranges, ByteRange range) {
  if (ranges.empty() || ranges.back().offset + ranges.back().size != range.offset)
    return ranges.push_back(range);
  ranges.back().size += range.size;
}

// Calls `use(run, ranges)` for each run of blocks of one file, or of one span, with the ranges of
// their text.
template <class Use>
void for_each_run(std::span<const BlockPart> parts, const Units& units, Use use) {
  std::vector<ByteRange> ranges;
  for (size_t first = 0, i = 0; i < parts.size(); ++i) {
    const BlockPart& part = parts[i];
    if (!repeats(parts, i)) append_merged(ranges, {part.offset, part.bytes});
    if (i + 1 < parts.size() && parts[i + 1].file == part.file &&
        (units.spans(part.file) == nullptr || units.share_span(part, parts[i + 1]))) {
      continue;
    }
    use(parts.subspan(first, i + 1 - first), std::span<const ByteRange>(ranges));
    ranges.clear();
    first = i + 1;
  }
}

// Reads the estimated range of compressed bytes at once, and reads on if that falls short.
class CompressedBytes : public ByteSource {
 public:
  CompressedBytes(const std::shared_ptr<RangeReader>& file, ByteRange range, uint64_t file_size)
      : buffer_(range.size),
        left_(buffer_.data(), range.size),
        rest_(read_through(file, range.offset + range.size, file_size)) {
    file->read({&range, 1}, buffer_.data());
  }

  size_t read(char* to, size_t size) override {
    if (left_.empty()) return rest_->read(to, size);
    const size_t count = left_.copy(to, size);
    left_.remove_prefix(count);
    return count;
  }

 private:
  Buffer buffer_;
  std::string_view left_;
  std::unique_ptr<ByteSource> rest_;
};

// `at` is the offset of what the source gives next. Returns false if it ends too soon.
bool read_ranges(ByteSource& source, uint64_t& at, std::span<const ByteRange> ranges, char* to) {
  for (const auto& [offset, size] : ranges) {
    if (!source.discard(offset - at) || source.read_fully(to, size) != size) return false;
    at = offset + size;
    to += size;
  }
  return true;
}

}  // namespace

std::shared_ptr<RangeReader> BlockLoader::ranges_of(uint32_t file) {
  OpenRanges& kept = kept_open_.at(file % kept_open_.size());
  std::unique_lock lock(mutex_);
  if (files_.inputs()[file]->is_remote()) {
    if (!remote_[file]) (remote_[file] = files_.open_ranges(layout_of(file)))->rely_on_checksums();
    return remote_[file];
  }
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
  if (!read_ranges(*open->source, open->offset, ranges, to)) index_.refuse(file);
  if (open->offset != index_.files[file].end || !index_.files[file].is_whole) return;
  // A compressed file's checksum is verified only on reading past its last byte.
  if (open->source->discard(layout.framing.has_lines() ? 1 : UINT64_MAX)) index_.refuse(file);
  open.reset();
}

ByteRange BlockLoader::compressed_range(std::span<const BlockPart> parts) const {
  const SeekTable& points = *units_.spans(parts[0].file);
  return points.bytes_for(points.span_at(parts[0].offset), parts.back().offset + parts.back().bytes,
                          layout_of(parts[0].file).resumable);
}

void BlockLoader::read_span(std::span<const BlockPart> parts, std::span<const ByteRange> ranges,
                            char* to) {
  const uint32_t file = parts[0].file;
  const FileLayout& layout = layout_of(file);
  const SeekTable& points = *units_.spans(file);
  auto bytes = std::make_unique<CompressedBytes>(ranges_of(file), compressed_range(parts),
                                                 layout.version.value().size);
  try {
    SeekPoint start = points.start_of(points.span_at(parts[0].offset));
    uint64_t at = start.text;
    const auto text =
        decompress(std::move(bytes), layout.resumable, layout.name, {std::move(start)});
    if (read_ranges(*text, at, ranges, to)) return;
  } catch (const IndexDamaged& damage) {
    unlink(damage.path.c_str());
  } catch (const FileError& error) {
    if (error.code() != 0) throw;
  }
  index_.refuse(file);
}

uint64_t BlockLoader::frame_block(const BlockPart& part, const char* text, Records& records) const {
  const size_t known = records.size();
  const size_t empty_rows = records.empty_rows.size();
  const uint64_t line = index_.frame_block(part.file, block_of(part), text, records);
  if (part.rows == part.records) return line;
  std::vector<uint16_t> kept;
  order_.list_records(part, kept);
  for (size_t i = 0; i < kept.size(); ++i) {
    records.text[known + i] = records.text[known + kept[i]];
    records.lines[known + i] = records.lines[known + kept[i]];
  }
  records.resize(known + kept.size());
  // Only the part with the block's first record reports its empty rows.
  if (kept[0] != 0) records.empty_rows.resize(empty_rows);
  return line;
}

void BlockLoader::read(std::span<const BlockPart> parts, char* to) {
  char* end = to;
  for_each_run(parts, units_,
               [&](std::span<const BlockPart> run, std::span<const ByteRange> ranges) {
                 const uint32_t file = run[0].file;
                 size_t bytes = 0;
                 for (const ByteRange& range : ranges) bytes += range.size;
                 if (!units_.seeks(file)) {
                   read_stream(file, ranges, end);
                 } else {
                   layout_of(file).seekable ? ranges_of(file)->read(ranges, end)
                                            : read_span(run, ranges, end);
                   files_.options().progress->done += bytes;
                 }
                 end += bytes;
               });
  std::memset(end, 0, kPadding);
}

size_t BlockLoader::room_for(const BlockPart& part) const {
  const std::optional<uint32_t> width = files_.options().rows.choice.pack;
  return width ? part.rows * *width * sizeof(uint32_t) : part.bytes;
}

void BlockLoader::load_packed(std::span<const BlockPart> parts, char* to, Records& records,
                              PackedReports& reports) {
  size_t bytes = 0;
  for (const BlockPart& part : parts) bytes += part.bytes;
  const Buffer buffer(bytes + kPadding);
  read(parts, buffer.data());
  const char* text = buffer.data();
  std::optional<PackedBlock> block;
  std::vector<uint16_t> rows;
  for (size_t i = 0; i < parts.size(); ++i) {
    const BlockPart& part = parts[i];
    const Offer& offer = order_.offer_of(part);
    if (!repeats(parts, i))
      block = pack_block(files_, index_, part.file, block_of(part),
                         std::exchange(text, text + part.bytes), offer.marks_of(part),
                         part.has_unreadable != 0);
    if (block.value().rows() != offer.packed_rows_of(part)) {
      index_.refuse(part.file,
                    "its text gives other tokens than when they were counted, so the file has "
                    "changed, or the tokenizer or chat template is not repeatable");
    }
    order_.list_records(part, rows);
    const size_t size = room_for(part) / part.rows;
    for (const uint16_t row : rows) {
      block.value().write_row(row, reinterpret_cast<uint32_t*>(to));
      if (row == 0) {
        const std::scoped_lock lock(mutex_);
        reports[to] = block.value().errors();
      }
      records.text.emplace_back(std::exchange(to, to + size), size);
      records.lines.push_back(part.line);
    }
  }
}

uint64_t BlockLoader::load(std::span<const BlockPart> parts, char* to, Records& records,
                           PackedReports& reports) {
  if (index_.marking.packs) {
    load_packed(parts, to, records, reports);
    return 0;
  }
  read(parts, to);
  uint64_t line = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i != 0 && !repeats(parts, i)) to += parts[i - 1].bytes;
    line = frame_block(parts[i], to, records);
  }
  return line;
}

std::vector<std::pair<uint32_t, std::vector<ByteRange>>> BlockLoader::file_ranges(
    const Loads& loads, bool remote) const {
  std::vector<std::pair<uint32_t, std::vector<ByteRange>>> found;
  const auto add = [&](std::span<const BlockPart> run, std::span<const ByteRange> ranges) {
    const uint32_t file = run[0].file;
    if (!units_.seeks(file) || files_.inputs()[file]->is_remote() != remote) return;
    if (found.empty() || found.back().first != file) found.emplace_back().first = file;
    if (!layout_of(file).seekable) return found.back().second.push_back(compressed_range(run));
    for (const ByteRange& range : ranges) append_merged(found.back().second, range);
  };
  for (const std::span<const BlockPart> parts : loads) for_each_run(parts, units_, add);
  return found;
}

void BlockLoader::prefetch(const Loads& loads) {
  const auto wanted = file_ranges(loads, false);
  bool is_cached = true;
  for (size_t i = 0; is_cached && i < kProbes && !wanted.empty(); ++i) {
    const auto& [file, ranges] = wanted[wanted.size() * i / kProbes];
    const ByteRange& range = ranges[ranges.size() * i / kProbes];
    is_cached = ranges_of(file)->is_cached(range.offset + (range.size - 1) * (i + 1) / kProbes);
  }
  for (size_t i = 0; !is_cached && i < wanted.size(); ++i) {
    InterruptCheck::check();
    ranges_of(wanted[i].first)->prefetch(wanted[i].second, read_ahead_);
  }
}

void BlockLoader::request(const Loads& loads) {
  for (const auto& [file, ranges] : file_ranges(loads, true))
    ranges_of(file)->prefetch(ranges, read_ahead_);
}

}  // namespace rowcast
