#include "frame/seam_joiner.h"

#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "decode/errors/explain.h"
#include "decode/kernels.h"

namespace rowcast {
namespace {

constexpr size_t kLargestBlock = size_t{8} << 20;
constexpr size_t kLongestCut = kLongestRecord + 4;  // Allows for the line end.
// Up to this size a record is framed again with each block, so that a pipe's rows are not held up.
constexpr size_t kAlwaysRetried = size_t{1} << 20;

// Replaces the chunk's records before index `kept` with those of `seam`.
void splice(Chunk& chunk, const Records& seam, size_t kept) {
  Records& records = chunk.records;
  if (const size_t lacking = seam.size() - std::min(seam.size(), kept); lacking != 0) {
    records.text.insert(records.text.begin(), lacking, {});
    records.lines.insert(records.lines.begin(), lacking, 0);
    kept += lacking;
  }
  chunk.first = kept - seam.size();
  for (size_t i = 0; i < seam.size(); ++i) {
    records.text[chunk.first + i] = seam.text[i];
    records.lines[chunk.first + i] = seam.lines[i] - chunk.line_shift;
  }
  std::erase_if(records.empty_rows, [&](uint64_t line) { return line < records.lines[kept]; });
  records.empty_rows.insert(records.empty_rows.begin(), seam.empty_rows.begin(),
                            seam.empty_rows.end());
}

std::string compress_text(std::string_view text) {
  const Buffer room(ZSTD_compressBound(text.size()));
  const size_t size = ZSTD_compress(room.data(), room.capacity(), text.data(), text.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {room.data(), size};
}

}  // namespace

SeamJoiner::SeamJoiner(std::string name, Framing framing, TextPosition start, size_t block)
    : name_(std::move(name)), framing_(std::move(framing)), position_(start), block_(block) {}

void SeamJoiner::add(TextBlock block) {
  ended_ = block.last;
  if (ending_) return check_ending(block.text());
  auto chunk = std::make_shared<Chunk>();
  std::string_view text = cut_.bytes();
  const bool fits = text.size() <= static_cast<size_t>(block.start - block.buffer.data());
  if (fits) {
    char* start = block.start - text.size();
    std::ranges::copy(text, start);
    text = {start, text.size() + block.size};
    chunk->buffer = std::move(block.buffer);
    cut_.clear();
  } else {
    std::ranges::copy(block.text(), cut_.extend(block.size));
    // A long record is framed from its start at each try. Waiting until its text has doubled keeps
    // the total time linear.
    const size_t size = cut_.bytes().size();
    if (!ended_ && size < retry_size_) return;
    std::memset(cut_.extend(kPadding), 0, kPadding);
    text = cut_.bytes().substr(0, size);
    chunk->buffer = std::exchange(cut_, {}).release();
  }
  chunk->text = text.data();
  chunk->offset = position_.offset;
  chunk->bytes = fits ? meet_guess(*chunk, text, block) : frame_long_record(*chunk, text);
  position_.offset += chunk->bytes;
  chunk->end = position_;

  const std::string_view cut = text.substr(chunk->bytes);
  const bool ends_file = ended_ && !framing_.is_cut;
  if (!framing_.has_lines() && (ends_file || chunk->records.ends_document)) {
    ending_ = traits_of(framing_.syntax.format)
                  .check_ending(framing_, {name_, position_.line}, chunk->records.ends_document);
    check_ending(cut);
  } else if (!cut.empty()) {
    std::ranges::copy(cut, cut_.extend(cut.size()));
  }
  retry_size_ = cut.size() > kAlwaysRetried ? std::min(2 * cut.size(), kLongestCut) : 0;
  if (cut.size() > block_ / 16 && cut.size() > 4096) block_ = std::min(2 * block_, kLargestBlock);
  if (chunk->bytes == 0) return;
  joined_ = std::move(chunk);
  if (framing_.blanks == Blanks::drop_trailing) hold_trailing_blanks();
}

void SeamJoiner::check_ending(std::string_view text) {
  try {
    ending_->add(text, ended_);
  } catch (const DecodeError&) {
    failure_ = std::current_exception();
  }
}

size_t SeamJoiner::meet_guess(Chunk& chunk, std::string_view text, TextBlock& block) {
  const std::span<const std::string_view> guessed = block.records.text;
  const auto offset_of = [&](std::string_view record) -> size_t {
    return record.data() - text.data();
  };
  Records seam;
  size_t at = 0;
  size_t next = std::min(TextBlock::kSpareRecords, guessed.size());
  for (size_t step = 1;; step *= 2) {
    next = std::ranges::lower_bound(guessed.subspan(next), at, {}, offset_of) - guessed.begin();
    if (next < guessed.size() && offset_of(guessed[next]) == at) break;
    const size_t stop =
        next + step <= guessed.size() ? offset_of(guessed[next + step - 1]) : text.size() + 1;
    at +=
        frame(text.substr(at), ends_record(), framing_, position_.line, seam, {.bytes = stop - at});
    if (at < stop) {
      chunk.records = std::move(seam);
      return at;
    }
  }
  chunk.line_shift = position_.line - block.records.lines[next];
  chunk.records = std::move(block.records);
  splice(chunk, seam, next);
  position_.line = block.framed_lines + chunk.line_shift;
  return block.start - text.data() + block.framed_end;
}

size_t SeamJoiner::frame_long_record(Chunk& chunk, std::string_view text) {
  size_t used = 0;
  // Frame at most kLongestCut bytes at a time, so that whether a record is too long does not depend
  // on how much text happens to have been read.
  while (text.size() - used >= kLongestCut) {
    const std::string_view most = text.substr(used, kLongestCut);
    const size_t more = frame(most, false, framing_, position_.line, chunk.records);
    if (chunk.records.ends_document) return used + more;
    if (more == 0) throw DecodeError(too_long_error({name_, line_in_file(position_.line)}, most));
    used += more;
  }
  return used + frame(text.substr(used), ends_record(), framing_, position_.line, chunk.records);
}

void SeamJoiner::hold_trailing_blanks() {
  Chunk& chunk = *joined_;
  const size_t rows = chunk.records.size_without_trailing_blanks(chunk.first);
  const bool has_row = rows != chunk.first;
  if (has_row) blank_rows_ = blanks_.size();
  // If blank lines are already held, a chunk with no row is held whole too, to keep the order.
  const bool behind = !has_row && !blanks_.empty();
  if (!behind && rows == chunk.records.size()) return;
  const TextPosition start = behind ? blanks_.back().end : chunk.position_of(rows);
  const size_t kept = start.offset - chunk.offset;
  blanks_.push_back({compress_text({chunk.text + kept, chunk.bytes - kept}), start, chunk.end});
  chunk.records.resize(rows);
  chunk.bytes = kept;
  chunk.end = start;
  if (kept == 0) joined_ = nullptr;
}

std::shared_ptr<Chunk> SeamJoiner::release(const BlankLines& lines) const {
  auto chunk = std::make_shared<Chunk>();
  chunk->bytes = lines.end.offset - lines.start.offset;
  chunk->buffer = Buffer(chunk->bytes + kPadding);
  char* text = chunk->buffer.data();
  if (ZSTD_decompress(text, chunk->bytes, lines.compressed.data(), lines.compressed.size()) !=
      chunk->bytes)
    throw std::bad_alloc();
  std::memset(text + chunk->bytes, 0, kPadding);
  chunk->text = text;
  chunk->offset = lines.start.offset;
  chunk->end = lines.end;
  uint64_t line = lines.start.line;
  if (blank_rows_ != 0) frame({text, chunk->bytes}, true, framing_, line, chunk->records);
  return chunk;
}

std::shared_ptr<Chunk> SeamJoiner::next() {
  if (failure_ && !joined_) std::rethrow_exception(failure_);
  if (blank_rows_ == 0 && (joined_ || !ended_ || blanks_.empty())) return std::move(joined_);
  std::shared_ptr<Chunk> chunk = release(blanks_.front());
  blanks_.pop_front();
  blank_rows_ -= blank_rows_ != 0 ? 1 : 0;
  return chunk;
}

}  // namespace rowcast
