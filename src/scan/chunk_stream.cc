#include "scan/chunk_stream.h"

#include <algorithm>

namespace rowcast {
namespace {

constexpr size_t kMostInflating = 8;

}  // namespace

ChunkStream::ChunkStream(FileSet& file_set, FileVersions versions, StreamPosition start,
                         size_t ahead)
    : file_set_(file_set), versions_(std::move(versions)), next_(start), ahead_(ahead) {}

OpenFile ChunkStream::open_next() {
  const auto [index, start] = std::exchange(next_, {next_.file + 1});
  OpenFile file = file_set_.open(index, versions_[index], Access::consume);
  const FileLayout& layout = *file.layout;
  if (start.offset != 0 && layout.seekable) {
    if (start.offset < layout.data_start.offset || start.offset > layout.version.value().size)
      throw_changed(layout.name);
    file.reader = file_set_.reader_at(layout, start);
    file_set_.options().progress->done += start.offset;
  } else if (start.offset != 0 && !file.reader->skip_to(start)) {
    throw_changed(layout.name);
  }
  const size_t threads = std::min(file_set_.reading_threads(), kMostInflating);
  if (layout.compressed && layout.version && threads > 1) {
    file.reader->read_ahead(versions_.size() == 1 ? size_t{2} << 20 : ahead_ / threads);
  }
  return file;
}

std::shared_ptr<const Chunk> ChunkStream::next() {
  const size_t most_open = std::min(file_set_.reading_threads(), kMostInflating);
  while (!open_.empty() || next_.file < versions_.size()) {
    if (open_.empty()) open_.push_back({open_next()});
    if (open_.front().failure) std::rethrow_exception(open_.front().failure);
    while (open_.size() < most_open && next_.file < versions_.size() && versions_[next_.file] &&
           !open_.back().failure && open_.back().file.layout->compressed) {
      try {
        open_.push_back({open_next()});
      } catch (...) {
        open_.push_back({{}, std::current_exception()});
      }
    }
    const auto& [layout, reader] = open_.front().file;
    if (const std::shared_ptr<Chunk> chunk = reader->next(layout->framing)) {
      if (!layout->plan && chunk->records.size() != 0) {
        throw layout_error(layout->name, chunk->records.lines[0],
                           "the first lines show no columns; set delimiter= and width=");
      }
      chunk->files = {layout};
      return chunk;
    }
    open_.pop_front();
  }
  return nullptr;
}

}  // namespace rowcast
