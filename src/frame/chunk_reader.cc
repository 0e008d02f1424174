#include "frame/chunk_reader.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "base/threads.h"
#include "decode/errors/explain.h"
#include "decode/kernels.h"
#include "io/text_source.h"

namespace rowcast {
namespace {

// The head is this many records, or fewer if they are long.
constexpr size_t kHeadLines = 64;
constexpr size_t kFewestHeadLines = 4;
constexpr size_t kHeadBytes = size_t{32} << 10;
constexpr size_t kLongestFirstRecords = size_t{1} << 20;
// A pipe that pauses this long is detected from the lines that it has given.
constexpr int kPipePause = 500;

constexpr size_t kFewestChunkRecords = 32;
constexpr size_t kLargestBlock = size_t{8} << 20;

}  // namespace

ChunkReader::ChunkReader(std::unique_ptr<Source> source, std::string name, TextPosition start,
                         size_t block)
    : source_(std::move(source)), name_(std::move(name)), position_(start), block_(block) {}

void ChunkReader::fill(size_t block) {
  const size_t kept = pending_.size();
  const size_t most = kLongestRecord + 4;  // With its line end.
  if (kept >= most) throw DecodeError(too_long_error({name_, position_.line}, pending_));
  // Doubling keeps a long record, which is scanned again after each read, linear.
  size_t wanted = std::min(std::max(kept < block / 2 ? block : kept + block, 2 * kept), most);
  // A size that the pool has, padding included.
  if (wanted == block && block > 8 * kPadding) wanted -= kPadding;
  Buffer buffer(wanted + kPadding);
  std::ranges::copy(pending_, buffer.data());
  size_t size = kept;
  do {
    InterruptCheck::check();
    const size_t count = source_->read(buffer.data() + size, wanted - size);
    ended_ = count == 0;
    size += count;
  } while (!ended_ && size < wanted && source_->ready(kept > block ? kPipePause : 0));
  std::memset(buffer.data() + size, 0, kPadding);
  buffer_ = std::move(buffer);
  pending_ = {buffer_.data(), size};
  previous_.reset();
}

void ChunkReader::advance(size_t bytes) {
  pending_.remove_prefix(bytes);
  position_.offset += bytes;
}

size_t ChunkReader::line_size(size_t at, size_t block) {
  while (true) {
    const std::string_view rest = pending_.substr(at);
    // In steps, so that looking for one kind of line end never runs far past the other.
    for (size_t from = 0; from < rest.size(); from += 1024) {
      const std::string_view step = rest.substr(from, 1024);
      const size_t feed = step.find('\n');
      const size_t end = std::min(feed, step.substr(0, feed).find('\r'));
      if (end == std::string_view::npos) continue;
      const std::string_view ending = rest.substr(from + end, 64);
      const size_t size = line_end_size(ending, ended_ || ending.size() == 64);
      if (size != 0) return from + end + size;
      break;
    }
    if (ended_) return rest.size();
    fill(block);
  }
}

bool ChunkReader::is_paused() { return !ended_ && !source_->ready(kPipePause); }

void ChunkReader::skip_byte_order_mark() {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  while (!ended_ && pending_.size() < kMark.size()) fill(std::min(block_, kHeadBytes));
  if (pending_.starts_with(kMark)) advance(kMark.size());
}

void ChunkReader::skip_lines(uint64_t count) {
  for (size_t size = 1; count != 0 && size != 0; --count, ++position_.line) {
    size = line_size(0, block_);
    advance(size);
  }
}

bool ChunkReader::skip_to(TextPosition target) {
  if (target.offset < position_.offset) return false;
  const uint64_t distance = target.offset - position_.offset;
  const size_t known = std::min<uint64_t>(distance, pending_.size());
  pending_.remove_prefix(known);
  position_ = target;
  return source_->discard(distance - known);
}

std::string_view ChunkReader::head(const Framing& framing) {
  const std::string& comment = framing.comment;
  bool in_quotes = false;
  size_t size = 0;
  size_t bytes = 0;
  for (size_t lines = 0; lines < kHeadLines && (lines < kFewestHeadLines || bytes < kHeadBytes);) {
    if (lines != 0 && size > kLongestRecord / 4) break;
    // The quote may be a stray one, which nothing will close.
    if (in_quotes && size > (lines < 2 ? kLongestFirstRecords : 4 * kHeadBytes)) break;
    const bool paused = (lines >= 2 || in_quotes) && !source_->ready(0) &&
                        pending_.find_first_of("\r\n", size) == std::string_view::npos &&
                        is_paused();
    if (paused) break;
    const size_t length = line_size(size, std::min(block_, kHeadBytes));
    if (length == 0) break;
    const std::string_view line = pending_.substr(size, length);
    size += length;
    if (line.find_first_not_of(" \t\r\n,;") == std::string_view::npos) continue;
    if (!in_quotes && !comment.empty() && line.starts_with(comment)) continue;
    const char quote = framing.syntax.quote;
    if (framing.syntax.quoting && line.find(quote) != std::string_view::npos) {
      in_quotes ^= std::ranges::count(line, quote) % 2 == 1;
    }
    lines += in_quotes ? 0 : 1;
    bytes += length;
  }
  return pending_.substr(0, size);
}

std::shared_ptr<Chunk> ChunkReader::next(const Framing& framing) {
  auto chunk = std::make_shared<Chunk>();
  chunk->records.reserve(std::max(last_count_ + last_count_ / 8, kFewestChunkRecords));
  while (true) {
    if (ended_ && pending_.empty()) return nullptr;
    if (buffer_.data() == nullptr) fill(block_);
    const uint64_t offset = position_.offset - (pending_.data() - buffer_.data());
    const size_t used = frame(pending_, ended_, framing, position_.line, chunk->records);
    advance(used);
    last_count_ = chunk->records.size();
    if (last_count_ != 0 || chunk->records.empty_rows != 0) {
      if (last_count_ < kFewestChunkRecords && used > kHeadBytes && used > block_ / 2) {
        block_ = std::min(2 * block_, kLargestBlock);
      }
      chunk->text = std::exchange(buffer_, Buffer());
      chunk->bytes = used;
      chunk->offset = offset;
      chunk->end = position_;
      previous_ = chunk;
      return chunk;
    }
    if (ended_) return nullptr;
    fill(block_);
  }
}

void ChunkReader::read_ahead(size_t bytes) {
  if (!ended_) source_ = rowcast::read_ahead(std::move(source_), bytes);
}

}  // namespace rowcast
