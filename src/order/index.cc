#include "order/index.h"

#include <stdexcept>

#include "base/text.h"
#include "base/threads.h"

namespace rowcast {
namespace {

// The records that start in one stretch of a file. A block starts at the first record in each
// `index_block` bytes, so the blocks do not depend on how the file was divided among threads.
struct Segment {
  size_t file = 0;
  uint64_t begin = 0;
  uint64_t limit = 0;

  std::vector<Block> blocks;
  TextPosition after;  ///< The first record at or past `limit`, or else the end.
};

void scan(Segment& segment, ChunkReader& reader, const FileLayout& layout, const Sizes& sizes) {
  std::vector<Block>& blocks = segment.blocks;
  blocks.clear();
  uint64_t next_cut = 0;
  while (const std::shared_ptr<Chunk> chunk = reader.next(layout.framing)) {
    for (size_t i = 0; i < chunk->records.size(); ++i) {
      const TextPosition at = chunk->position_of(i);
      if (at.offset >= segment.limit) {
        segment.after = at;
        return;
      }
      if (at.offset >= next_cut || blocks.back().rows == sizes.index_block_rows) {
        blocks.push_back({at.offset, at.line, 0});
        next_cut = (at.offset / sizes.index_block + 1) * sizes.index_block;
      }
      ++blocks.back().rows;
    }
  }
  segment.after = reader.position();
}

// Guesses that the first line end is not inside quotes. `join` checks the guess.
void scan_ahead(Segment& segment, const FileSet& file_set, const FileLayout& layout) {
  const bool first = segment.begin == 0;
  const auto reader =
      file_set.reader_at(layout, first ? layout.data_start : TextPosition{segment.begin - 1});
  try {
    if (!first) reader->skip_lines(1);
    scan(segment, *reader, layout, file_set.options().sizes);
  } catch (const DecodeError&) {
    if (first) throw;
    segment.blocks.clear();
  }
}

// Appends a segment to its file, whose records so far end at `next`.
void join(Segment& segment, FileBlocks& file, TextPosition& next, const FileSet& file_set,
          const FileLayout& layout) {
  uint64_t shift = 0;
  if (segment.begin != 0) {
    if (next.offset >= segment.limit) return;
    if (!segment.blocks.empty() && segment.blocks[0].offset == next.offset) {
      shift = next.line - segment.blocks[0].line;
    } else {
      scan(segment, *file_set.reader_at(layout, next), layout, file_set.options().sizes);
    }
  }
  for (const Block& block : segment.blocks)
    file.blocks.push_back({block.offset, block.line + shift, block.rows});
  next = {segment.after.offset, segment.after.line + shift};
  file.end = next.offset;
  segment.blocks = {};
}

void scan_files(Index& index, const std::vector<size_t>& files, const FileSet& file_set) {
  const uint64_t step = file_set.options().sizes.index_segment;
  std::vector<Segment> segments;
  for (const size_t file : files) {
    const FileLayout& layout = *index.layouts[file];
    const uint64_t size =
        layout.seekable && file_set.reading_threads() > 1 ? layout.version.value().size : 0;
    for (uint64_t begin = 0; begin == 0 || begin < size; begin += step) {
      segments.push_back({file, begin, begin + step < size ? begin + step : UINT64_MAX});
    }
  }
  parallel_for(segments.size(), file_set.reading_threads(), [&](size_t i) {
    scan_ahead(segments[i], file_set, *index.layouts[segments[i].file]);
  });
  TextPosition next;
  for (Segment& segment : segments) {
    join(segment, index.files[segment.file], next, file_set, *index.layouts[segment.file]);
  }
}

}  // namespace

std::shared_ptr<const Index> build_index(FileSet& file_set, FileVersions versions) {
  const size_t count = versions.size();
  for (size_t file = 0; file < count; ++file) {
    if (versions[file]) continue;
    throw std::invalid_argument(
        concat(printable(file_set.inputs()[file]->name()),
               " can be read only once, and shuffling, sharding and counting "
               "batches need a pass of their own; save it to a file"));
  }
  auto index = std::make_shared<Index>(Index{std::move(versions)});
  index->layouts.resize(count);
  index->files.resize(count);
  const auto cache_of = [&](size_t file) {
    return IndexCache(file_set.inputs()[file]->lasting_name(), *index->layouts[file],
                      file_set.options().sizes);
  };
  Progress& progress = *file_set.options().progress;
  progress.indexing = true;
  const std::unique_ptr<Progress, void (*)(Progress*)> finish(
      &progress, [](Progress* ended) { ended->indexing = false; });

  std::vector<uint8_t> cached(count);
  parallel_for(count, file_set.reading_threads(), [&](size_t file) {
    index->layouts[file] = file_set.open(file, index->versions[file], Access::peek).layout;
    if (!index->layouts[file]->plan) {
      cached[file] = 1;
    } else if (std::optional<FileBlocks> blocks = cache_of(file).load()) {
      index->files[file] = std::move(*blocks);
      cached[file] = 1;
      progress.done += index->versions[file].value().size;
    }
  });
  std::vector<size_t> missing;
  for (size_t file = 0; file < count; ++file) {
    if (cached[file] == 0) missing.push_back(file);
  }
  scan_files(*index, missing, file_set);
  for (const size_t file : missing) {
    InterruptCheck::check();
    // The first block also holds the dropped rows above it, so that they are reported.
    if (std::vector<Block>& blocks = index->files[file].blocks; !blocks.empty()) {
      const TextPosition start = index->layouts[file]->data_start;
      blocks[0] = {start.offset, start.line, blocks[0].rows};
    }
    cache_of(file).store(index->files[file]);
  }
  for (const FileBlocks& file : index->files) {
    for (const Block& block : file.blocks) index->rows += block.rows;
  }
  return index;
}

}  // namespace rowcast
