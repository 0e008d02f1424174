#include "scan/streamed_pieces.h"

#include <algorithm>

#include "io/extent.h"

namespace rowcast {
namespace {

// Each open file may hold a descriptor.
constexpr size_t kMostOpen = 64;
// The most unframed text to hold from the current file, if it cannot seek.
constexpr size_t kInflatedInTurn = size_t{2} << 20;
constexpr size_t kPage = 4096;
constexpr size_t kRequestedHeads = 32;
constexpr uint64_t kRequestedHead = size_t{1} << 20;

}  // namespace

StreamedPieces::StreamedPieces(FileSet& files, FileVersions versions, FilePosition start,
                               uint64_t row, size_t inflated_ahead)
    : files_(files),
      versions_(std::move(versions)),
      next_(start),
      row_(row),
      inflated_ahead_(inflated_ahead) {}

void StreamedPieces::open(File& file, FilePosition at) {
  OpenFile& opened = file.opened =
      files_.open(at.file, versions_[at.file], Access::consume, std::move(file.opened.ranges));
  const FileLayout& layout = *opened.layout;
  TextBlock& head = opened.head;
  file.start = at.text.offset != 0 ? at.text : layout.data_start;
  if (file.start.offset < layout.data_start.offset) throw_changed(layout.name);
  const uint64_t distance = file.start.offset - layout.data_start.offset;
  const size_t known = std::min<uint64_t>(distance, head.size);
  head.start += known;
  head.size -= known;
  if (layout.seekable) {
    const uint64_t size = layout.version.value().size;
    if (file.start.offset > size) throw_changed(layout.name);
    files_.options().progress->done += distance - known;
    head.last = file.start.offset + head.size == size;
    opened.rest.reset();
    if (const uint64_t from = std::max(file.start.offset + head.size, kRequestedHead);
        from < size && files_.inputs()[at.file]->is_remote()) {
      opened.ranges->prefetch(std::array{ByteRange{from, size - from}}, read_ahead_);
    }
  } else if (!opened.rest->discard(distance - known)) {
    throw_changed(layout.name);
  }
  head.frame_ahead(layout.framing, true);
  if (head.last) std::tie(opened.rest, opened.ranges) = std::pair(nullptr, nullptr);
}

// Requests the heads of the next remote files, so that opening them seldom waits.
void StreamedPieces::request_heads() {
  const size_t end = std::min<size_t>(next_.file + kRequestedHeads, versions_.size());
  for (size_t file = next_.file + requested_.size(); file < end; ++file) {
    Input& input = *files_.inputs()[file];
    std::shared_ptr<RangeReader>& ranges = requested_.emplace_back();
    if (!input.is_remote() || (input.extent && !input.extent->is_whole())) continue;
    const FileVersion& version = versions_[file].value();
    ranges = input.open_ranges(version);
    ranges->request({0, std::min(version.size, kRequestedHead)});
  }
}

void StreamedPieces::open_ahead(Executor& executor) {
  // Open one file at a time until one with a record fixes the outputs, which the others must match.
  if (!opens_many_)
    opens_many_ = executor.has_workers() && !files_.is_foreign() && files_.has_outputs();
  const size_t most = opens_many_ ? std::min(8 * executor.threads(), kMostOpen) : 1;
  // Pipes and members of a compressed tar are opened one at a time. A pipe's writer may be waiting
  // for the earlier pipes to be read.
  const auto waits_its_turn = [&] {
    return !versions_[next_.file] || files_.inputs()[next_.file]->is_forward_only();
  };
  while (next_.file < versions_.size() && open_.size() < (waits_its_turn() ? 1 : most)) {
    File& file = open_.emplace_back();
    if (files_.is_remote()) {
      request_heads();
      file.opened.ranges = std::move(requested_.front());
      requested_.pop_front();
    }
    const FilePosition at = std::exchange(next_, {next_.file + 1});
    executor.start(
        file.reading, Priority::load, [this, &file, at](size_t) { open(file, at); },
        files_.is_foreign());
  }
}

bool StreamedPieces::collect(File& file) {
  if (!file.reading.done() || file.reading.failed()) return false;
  if (!file.joiner) {
    const FileLayout& layout = *file.opened.layout;
    file.joiner.emplace(layout.name, layout.framing, file.start, files_.options().sizes.read_block);
    file.joiner->line_in_file = layout.line_in_file;
    file.next_offset = file.start.offset + file.opened.head.size;
    file.has_last_block = file.opened.head.last;
    file.blocks.push_back({.text = std::move(file.opened.head)});
    file.framed = 1;
  } else if (file.incoming) {
    file.has_last_block = file.incoming->last;
    file.unframed_bytes += file.incoming->buffer.capacity();
    file.blocks.push_back({.text = std::move(*file.incoming)});
    file.incoming.reset();
  }
  return true;
}

void StreamedPieces::read_stream(File& file, bool is_first, Executor& executor) {
  const size_t most = !executor.has_workers() ? 1
                      : is_first              ? kInflatedInTurn
                                              : inflated_ahead_ / executor.threads();
  if (file.unframed_bytes >= most || (!executor.has_workers() && !file.blocks.empty())) return;
  // The caller must not block on a pipe while it has rows to deliver.
  const bool in_turn = is_first && !(file.paused && files_.is_foreign());
  const auto read = [&file, size = file.joiner->block_size()](size_t) {
    file.incoming = TextBlock::read(*file.opened.rest, size);
    file.paused = file.incoming->size < size;
    if (file.incoming->last) file.opened.rest.reset();
  };
  executor.start(file.reading, in_turn ? Priority::chain : Priority::ahead, read,
                 files_.is_foreign());
}

bool StreamedPieces::frame_blocks(File& file, Executor& executor) {
  const FileLayout& layout = *file.opened.layout;
  const size_t most = executor.has_workers() ? 2 * executor.threads() : 1;
  for (; blocks_in_flight_ < most && file.framed < file.blocks.size(); ++blocks_in_flight_) {
    PendingText& block = file.blocks[file.framed++];
    file.unframed_bytes -= block.text.buffer.capacity();
    executor.start(block.framing, Priority::load,
                   [&block, &layout](size_t) { block.text.frame_ahead(layout.framing, false); });
  }
  for (; blocks_in_flight_ < most && layout.seekable && !file.has_last_block;
       ++blocks_in_flight_, ++file.framed) {
    const uint64_t size = layout.version.value().size;
    const size_t bytes =
        std::max(file.joiner->block_size(),
                 executor.has_workers()
                     ? files_.options().sizes.task_after(file.next_offset - file.start.offset)
                     : 0);
    uint64_t end = file.next_offset + bytes;
    if (bytes > kPage) end -= end % kPage;
    file.has_last_block = end >= size;
    const ByteRange range{file.next_offset, std::min(end, size) - file.next_offset};
    file.next_offset = end;
    PendingText& block = file.blocks.emplace_back();
    const auto load = [this, &block, &opened = file.opened, range,
                       last = file.has_last_block](size_t) {
      block.text = TextBlock::read(*opened.ranges, range, last);
      files_.options().progress->done += range.size;
      block.text.frame_ahead(opened.layout->framing, false);
    };
    executor.start(block.framing, Priority::load, load, files_.is_foreign());
  }
  return file.has_last_block && file.framed == file.blocks.size();
}

void StreamedPieces::load_ahead(Executor& executor) {
  if (first_has_failed_) return;
  size_t streams = 0;
  for (size_t i = fully_framed_; i < open_.size() && streams < executor.threads(); ++i) {
    File& file = open_[i];
    const bool is_idle = collect(file);
    if (!file.joiner) break;
    const bool is_first = i == fully_framed_;
    if (is_first && frame_blocks(file, executor)) ++fully_framed_;
    if (file.has_last_block) continue;
    if (file.opened.layout->seekable) break;
    if (is_idle) read_stream(file, is_first, executor);
    ++streams;
  }
  open_ahead(executor);
}

std::optional<Piece> StreamedPieces::take_from_first() {
  while (!open_.empty() && (collect(open_[0]) || open_[0].joiner)) {
    File& file = open_[0];
    const std::shared_ptr<const FileLayout>& layout = file.opened.layout;
    if (std::shared_ptr<Chunk> chunk = file.joiner->next()) {
      chunk->files = {{0, layout}};
      Piece piece = Piece::whole(std::move(chunk), row_);
      if (piece.count != 0) require_plan(*layout, piece.chunk->line_of(piece.first));
      row_ += piece.count;
      return piece;
    }
    if (file.joiner->ended()) {
      open_.pop_front();
      fully_framed_ -= fully_framed_ != 0 ? 1 : 0;
      continue;
    }
    if (file.framed == 0 || !file.blocks[0].framing.done()) break;
    file.blocks[0].framing.rethrow();
    // The head is framed by the task that opens the file, and is not counted.
    if (std::exchange(file.head_is_joined, true)) {
      --blocks_in_flight_;
    } else {
      files_.note(layout);
    }
    TextBlock text = std::move(file.blocks[0].text);
    file.blocks.pop_front();
    --file.framed;
    file.joiner->add(std::move(text));
  }
  if (!open_.empty() && open_[0].blocks.empty() && open_[0].reading.done())
    open_[0].reading.rethrow();
  return std::nullopt;
}

bool StreamedPieces::drop_first() {
  File& file = open_[0];
  const auto is_done = [](const PendingText& block) { return block.framing.done(); };
  if (!file.reading.done() || !std::ranges::all_of(file.blocks, is_done)) return false;
  blocks_in_flight_ -= file.framed - (file.head_is_joined || file.framed == 0 ? 0 : 1);
  fully_framed_ -= fully_framed_ != 0 ? 1 : 0;
  open_.pop_front();
  first_has_failed_ = false;
  return true;
}

std::optional<Piece> StreamedPieces::take(Executor& executor) {
  while (!first_has_failed_ || drop_first()) {
    try {
      std::optional<Piece> piece = take_from_first();
      if (!piece) load_ahead(executor);
      return piece;
    } catch (const std::runtime_error&) {
      if (!abandoned_.contains(next_.file - open_.size())) throw;
      first_has_failed_ = true;
    }
  }
  return std::nullopt;
}

}  // namespace rowcast
