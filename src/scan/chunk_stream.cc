#include "scan/chunk_stream.h"

#include <algorithm>

namespace rowcast {
namespace {

constexpr size_t kMostInflating = 8;

}  // namespace

ChunkStream::ChunkStream(Corpus& corpus, Stamps stamps, StreamPosition start, size_t ahead)
    : corpus_(corpus), stamps_(std::move(stamps)), next_(start), ahead_(ahead) {}

OpenFile ChunkStream::open_next() {
  const auto [index, start] = std::exchange(next_, {next_.file + 1});
  OpenFile file = corpus_.open(index, stamps_[index], Access::consume);
  const FileLayout& layout = *file.layout;
  if (start.offset != 0 && layout.seekable) {
    if (start.offset < layout.data_start.offset || start.offset > layout.stamp.value().size)
      throw_changed(layout.name);
    file.cursor = corpus_.cursor_at(layout, start);
    corpus_.options().progress->done += start.offset;
  } else if (start.offset != 0 && !file.cursor->skip_to(start)) {
    throw_changed(layout.name);
  }
  const size_t threads = std::min(corpus_.reading_threads(), kMostInflating);
  if (layout.compressed && layout.stamp && threads > 1) {
    file.cursor->read_ahead(stamps_.size() == 1 ? size_t{2} << 20 : ahead_ / threads);
  }
  return file;
}

std::shared_ptr<const Chunk> ChunkStream::next() {
  const size_t most_open = std::min(corpus_.reading_threads(), kMostInflating);
  while (!open_.empty() || next_.file < stamps_.size()) {
    if (open_.empty()) open_.push_back({open_next()});
    if (open_.front().failure) std::rethrow_exception(open_.front().failure);
    while (open_.size() < most_open && next_.file < stamps_.size() && stamps_[next_.file] &&
           !open_.back().failure && open_.back().file.layout->compressed) {
      try {
        open_.push_back({open_next()});
      } catch (...) {
        open_.push_back({{}, std::current_exception()});
      }
    }
    const auto& [layout, cursor] = open_.front().file;
    if (const std::shared_ptr<Chunk> chunk = cursor->next(layout->framing)) {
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
