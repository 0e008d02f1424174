#include "index/segment_scan.h"

#include "base/checksums.h"
#include "base/text_key.h"
#include "frame/chunk_reader.h"
#include "index/mark_writer.h"

namespace rowcast {
namespace {

constexpr uint64_t kLargestBlock = uint64_t{1} << 30;

// Inflating is serial, so its segments need only be short enough to keep in memory.
constexpr uint64_t kSegmentsInflated = 16;

struct ScannedSegment {
  IndexEntry entry;
  std::string payload;
  PointWriter points;
  std::optional<MarkWriter> marks;
};

class BlockCutter {
 public:
  BlockCutter(const Index::File& file, const Sizes& sizes, ScannedSegment& found)
      : layout_(*file.layout), sizes_(sizes), entry_(found.entry), payload_(found.payload) {}

  [[nodiscard]] bool has_begun() const { return begun_; }
  [[nodiscard]] bool has_rows() const { return entry_.rows + open_.rows != 0; }

  void begin(TextPosition at) {
    begun_ = true;
    start_ = at;
    summed_ = entry_.begin = at.offset;
  }

  [[nodiscard]] bool starts_block(uint64_t offset) const {
    return offset >= next_cut_ || open_.rows >= sizes_.index_block_rows;
  }

  /// The first block also holds the dropped lines above it, so that they are reported.
  void start_block(const Chunk& chunk, TextPosition at) {
    if (open_.rows != 0) {
      sum(chunk, at.offset);
      close(at);
    }
    next_cut_ = (at.offset / sizes_.index_block + 1) * sizes_.index_block;
  }

  void add_row() { ++open_.rows; }

  /// Adds the chunk's text before `end` to the open block's checksum.
  void sum(const Chunk& chunk, uint64_t end) {
    if (!begun_ || end <= summed_) return;
    open_.checksum =
        text_checksum({chunk.text + (summed_ - chunk.offset), end - summed_}, open_.checksum);
    summed_ = end;
  }

  void close(TextPosition end) {
    entry_.end = end.offset;
    if (open_.rows == 0) return;
    if (end.offset - start_.offset > kLargestBlock) {
      throw FileError(layout_.name,
                      "over 1 GiB of blank lines or comments follow one row, which is too much to "
                      "shuffle or shard; remove them");
    }
    open_.bytes = static_cast<uint32_t>(end.offset - start_.offset);
    open_.lines = static_cast<uint32_t>(end.line - start_.line);
    entry_.lines += open_.lines;
    entry_.rows += open_.rows;
    payload_.append(reinterpret_cast<const char*>(&open_), sizeof open_);
    open_ = {};
    start_ = end;
  }

 private:
  const FileLayout& layout_;
  const Sizes& sizes_;
  IndexEntry& entry_;
  std::string& payload_;
  bool begun_ = false;
  StoredBlock open_;
  TextPosition start_;
  uint64_t next_cut_ = 0;
  uint64_t summed_ = 0;
};

std::unique_ptr<ByteSource> text_with_points(const FileSet& files, const FileLayout& layout,
                                             const SegmentStart& from, PointWriter* points) {
  SeekTable before;
  if (from.points) before.add(*from.points);
  Seeking seeking{before.start_of(before.span_at(from.offset))};
  if (points != nullptr)
    seeking = {std::move(seeking.from), [points](const SeekPoint& point) { points->add(point); },
               files.options().sizes.span};
  const uint64_t skipped = from.offset - seeking.from.text;
  auto bytes =
      read_through(files.open_ranges(layout), seeking.from.bit / 8, layout.version.value().size);
  auto text = decompress(count_bytes(std::move(bytes), files.options().progress->done),
                         layout.resumable, layout.name, std::move(seeking));
  if (!text->discard(skipped)) throw_changed(layout.name);
  return text;
}

IndexEntry::Kind cut_blocks(const FileSet& files, const Index::File& file, const SegmentStart& from,
                            ScannedSegment& found) {
  const FileLayout& layout = *file.layout;
  const uint64_t begin = from.offset;
  const bool known = from.line.has_value();
  const Sizes& sizes = files.options().sizes;
  const uint64_t segment = segment_size(sizes);
  const uint64_t limit = found.entry.aim + segment * (layout.seekable ? 1 : kSegmentsInflated);
  const uint64_t lead =
      known ? 0 : std::min<uint64_t>(sizes.index_lead, begin - layout.data_start.offset);
  const TextPosition start{begin - lead, from.line.value_or(1)};
  ChunkReader reader(SeamJoiner(layout.name, layout.framing, start, sizes.read_block),
                     layout.resumable != Compression::none
                         ? text_with_points(files, layout, from, &found.points)
                         : files.text_from(layout, start.offset, limit + sizes.read_block));
  BlockCutter cutter(file, sizes, found);
  if (known) cutter.begin(start);
  std::optional<MarkWriter>& marks = found.marks;
  const auto add_row = [&](size_t record, TextPosition at) {
    cutter.add_row();
    if (marks) marks->add(record, at);
  };
  uint64_t empty_rows = 0;
  while (const std::shared_ptr<Chunk> chunk = reader.next()) {
    if (layout.seekable) files.options().progress->done += chunk->bytes;
    if (marks) marks->judge(*chunk);
    for (size_t i = chunk->first; i < chunk->records.size(); ++i) {
      const TextPosition at = chunk->position_of(i);
      if (cutter.starts_block(at.offset)) {
        const bool may_start = at.offset >= begin && (!marks || marks->may_start_block(i));
        if (!may_start && !cutter.has_begun()) {
          if (marks) marks->skip(i);
          continue;
        }
        if (!may_start) {
          add_row(i, at);
          continue;
        }
        require_plan(layout, at.line);
        if (!cutter.has_begun()) cutter.begin(at);
        cutter.start_block(*chunk, at);
        // To classify a run of blank rows, the reader goes to its end. Do not end the segment
        // inside a long run, or the next scan would read it again.
        const bool is_far_ahead = reader.position().offset > at.offset + segment;
        const bool may_end =
            layout.seekable ? at.offset >= limit : found.points.has_point(limit, at.offset);
        if (may_end && cutter.has_rows() && !is_far_ahead) return IndexEntry::Kind::blocks;
      }
      add_row(i, at);
    }
    cutter.sum(*chunk, chunk->offset + chunk->bytes);
    empty_rows += chunk->records.empty_rows.size();
    if (!cutter.has_begun() && reader.position().offset >= limit) break;
  }
  if (!cutter.has_begun()) return IndexEntry::Kind::no_record;
  cutter.close(reader.position());
  if (!cutter.has_rows()) found.entry.empty_rows = empty_rows;
  return IndexEntry::Kind::last_blocks;
}

void mark_blocks(const FileSet& files, const Index::File& file, const SegmentStart& from,
                 Scanned& scanned) {
  const FileLayout& layout = *file.layout;
  const IndexEntry& blocks = *from.blocks.value();
  const size_t block = files.options().sizes.read_block;
  ChunkReader reader(
      SeamJoiner(layout.name, layout.framing, {from.offset, from.line.value()}, block),
      text_of_segment(files, layout, from, blocks.end + block));
  MarkWriter marks(*files.judge(), layout);
  while (marks.records() < blocks.rows) {
    const std::shared_ptr<Chunk> chunk = reader.next();
    if (!chunk) throw_changed(layout.name);
    if (layout.seekable) files.options().progress->done += chunk->bytes;
    marks.judge(*chunk);
    for (size_t i = chunk->first; i < chunk->records.size() && marks.records() < blocks.rows; ++i)
      marks.add(i, chunk->position_of(i));
  }
  marks.finish(file.keys, blocks, scanned);
}

}  // namespace

void Scanned::add(IndexEntry entry, std::string_view payload) {
  entry.payload_size = payload.size();
  entry.payload_checksum = fingerprint(payload);
  entries.push_back(entry);
  payloads += payload;
}

std::unique_ptr<ByteSource> text_of_segment(const FileSet& files, const FileLayout& layout,
                                            const SegmentStart& from, uint64_t end) {
  return layout.resumable != Compression::none ? text_with_points(files, layout, from, nullptr)
                                               : files.text_from(layout, from.offset, end);
}

uint64_t segment_size(const Sizes& sizes) {
  return std::max(sizes.index_segment / sizes.index_block, size_t{1}) * sizes.index_block;
}

void scan_segment(const FileSet& files, const Index::File& file, const SegmentStart& from,
                  Scanned& scanned) {
  if (from.blocks) return mark_blocks(files, file, from, scanned);
  const IndexEntry nothing{.kind = IndexEntry::Kind::no_record,
                           .keys = file.keys,
                           .aim = from.offset - from.offset % segment_size(files.options().sizes)};
  ScannedSegment found{nothing};
  if (files.judge() != nullptr) found.marks.emplace(*files.judge(), *file.layout);
  try {
    found.entry.kind = cut_blocks(files, file, from, found);
  } catch (const DecodeError&) {
    if (from.line) throw;
    std::tie(found.entry, found.payload, found.points) = std::tuple(nothing, "", PointWriter());
  }
  scanned.add(found.entry, found.payload);
  const IndexEntry blocks = scanned.entries.back();
  std::move(found.points).finish(scanned);
  if (found.marks && blocks.rows != 0) found.marks->finish(file.keys, blocks, scanned);
}

}  // namespace rowcast
