#include "detect/head_reader.h"

#include <algorithm>
#include <cstring>

#include "base/interrupts.h"
#include "base/text.h"
#include "decode/errors/explain.h"
#include "decode/kernels.h"

namespace rowcast {
namespace {

// The head has kHeadLines records, or fewer if they are long.
constexpr size_t kHeadLines = 64;
constexpr size_t kFewestHeadLines = 4;
constexpr size_t kHeadBytes = size_t{32} << 10;
constexpr size_t kLongestFirstRecords = size_t{1} << 20;
constexpr size_t kMostBlankBytes = kLongestRecord - (size_t{4} << 20);

bool has_odd_quotes(std::string_view line, const Syntax& syntax) {
  if (!syntax.escape) return std::ranges::count(line, syntax.quote) % 2 == 1;
  bool is_odd = false;
  for (size_t at = 0; at < line.size(); at += line[at] == syntax.escape ? 2 : 1)
    is_odd ^= line[at] == syntax.quote;
  return is_odd;
}

}  // namespace

HeadReader::HeadReader(ByteSource& source, std::string name, size_t block)
    : source_(source), name_(std::move(name)), block_(block) {}

void HeadReader::fill(size_t block) {
  const size_t kept = pending_.size();
  const size_t most = kLongestRecord + 4;  // Leaves room for the line end.
  if (kept >= most) throw DecodeError(too_long_error({name_, position_.line}, pending_));
  // A long record is scanned again after each read, so doubling keeps the total time linear.
  const size_t wanted = std::min(std::max(kept < block / 2 ? block : kept + block, 2 * kept), most);
  Buffer buffer(wanted + kPadding);
  std::ranges::copy(pending_, buffer.data());
  size_t size = kept;
  do {
    InterruptCheck::check();
    const size_t count = source_.read(buffer.data() + size, wanted - size);
    ended_ = count == 0;
    size += count;
  } while (!ended_ && size < wanted && source_.ready(kept > block ? kPipePause : 0));
  std::memset(buffer.data() + size, 0, kPadding);
  buffer_ = std::move(buffer);
  pending_ = {buffer_.data(), size};
}

bool HeadReader::read_more(bool waits) {
  if (ended_ || (!waits && !source_.ready(kPipePause))) return false;
  fill(pending_.empty() ? block_ : std::min(block_, kHeadBytes));
  return true;
}

void HeadReader::advance(size_t bytes) {
  pending_.remove_prefix(bytes);
  position_.offset += bytes;
}

size_t HeadReader::line_size(size_t at, size_t block) {
  while (true) {
    const std::string_view rest = pending_.substr(at);
    // Search in steps, so that looking for one kind of line end never runs far past the other.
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

void HeadReader::skip_byte_order_mark() {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  while (!ended_ && pending_.size() < kMark.size()) fill(std::min(block_, kHeadBytes));
  if (pending_.starts_with(kMark)) advance(kMark.size());
}

void HeadReader::skip_lines(uint64_t count) {
  for (size_t size = 1; count != 0 && size != 0; --count, ++position_.line) {
    size = line_size(0, block_);
    advance(size);
  }
}

void HeadReader::skip_to(TextPosition target) {
  pending_.remove_prefix(target.offset - position_.offset);
  position_ = target;
}

std::string_view HeadReader::head(const Framing& framing) {
  const char quote = framing.syntax.quote;
  // A line of only these bytes is a row of empty cells, whichever the delimiter turns out to be.
  const std::string blank =
      concat(" \t\r\n,;|\x01", framing.syntax.delimiter, framing.syntax.separator, quote);
  const std::string& comment = framing.comment;
  bool in_quotes = false;
  size_t size = 0;
  size_t bytes = 0;
  uint64_t passed = 0;
  for (size_t lines = 0; lines < kHeadLines && (lines < kFewestHeadLines || bytes < kHeadBytes);) {
    if (lines != 0 && size > kLongestRecord / 4) break;
    if (bytes == 0 && size > kMostBlankBytes) {
      if (framing.blanks == Blanks::keep) break;
      advance(std::exchange(size, 0));
      position_.line += std::exchange(passed, 0);
    }
    // The quote may be a stray one, which nothing will close.
    if (in_quotes && size > (lines < 2 ? kLongestFirstRecords : 4 * kHeadBytes)) break;
    const bool paused = (lines >= 2 || in_quotes) && !source_.ready(0) &&
                        pending_.find_first_of("\r\n", size) == std::string_view::npos && !ended_ &&
                        !source_.ready(kPipePause);
    if (paused) break;
    const size_t length = line_size(size, std::min(block_, kHeadBytes));
    if (length == 0) break;
    const std::string_view line = pending_.substr(size, length);
    size += length;
    ++passed;
    if (!in_quotes && !comment.empty() && line.starts_with(comment)) continue;
    const bool toggles = framing.syntax.quoting && line.find(quote) != std::string_view::npos &&
                         has_odd_quotes(line, framing.syntax);
    if (!toggles && line.find_first_not_of(blank) == std::string_view::npos) continue;
    in_quotes ^= toggles;
    lines += in_quotes ? 0 : 1;
    bytes += length;
  }
  return pending_.substr(0, size);
}

TextBlock HeadReader::rest() && {
  TextBlock block;
  block.start = buffer_.data() + (pending_.data() - buffer_.data());
  block.size = pending_.size();
  block.last = ended_;
  block.buffer = std::move(buffer_);
  return block;
}

}  // namespace rowcast
