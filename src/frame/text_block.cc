#include "frame/text_block.h"

#include <algorithm>
#include <cstring>

#include "base/interrupts.h"
#include "decode/kernels.h"

namespace rowcast {
namespace {

void set_size(TextBlock& block, size_t size) {
  block.size = size;
  std::memset(block.start + size, 0, kPadding);
}

}  // namespace

TextBlock::TextBlock(size_t size) {
  const size_t in_front = (size / 8 / kAlignment + 1) * kAlignment;
  buffer = Buffer(in_front + size + kPadding);
  start = buffer.data() + in_front;
}

TextBlock TextBlock::read(ByteSource& source, size_t size) {
  TextBlock block(size);
  size_t done = 0;
  do {
    InterruptCheck::check();
    const size_t count = source.read(block.start + done, size - done);
    block.last = count == 0;
    done += count;
  } while (!block.last && done < size && source.ready(0));
  set_size(block, done);
  return block;
}

TextBlock TextBlock::read(RangeReader& ranges, ByteRange range, bool last) {
  TextBlock block(range.size);
  ranges.read({&range, 1}, block.start);
  block.last = last;
  set_size(block, range.size);
  return block;
}

TextBlock TextBlock::copy(std::string_view text, bool last) {
  TextBlock block(text.size());
  std::ranges::copy(text, block.start);
  block.last = last;
  set_size(block, text.size());
  return block;
}

void TextBlock::frame_ahead(const Framing& framing, bool starts_record) {
  if (!framing.has_lines()) return;
  size_t begin = 0;
  if (!starts_record) {
    const size_t feed = text().find('\n');
    const size_t line_end = feed != std::string_view::npos ? feed : text().find('\r');
    begin = line_end != std::string_view::npos ? line_end + 1 : size;
  }
  const std::string_view rest = text().substr(begin);
  records.reserve(128);
  records.resize(kSpareRecords);
  // Frame a small sample first, to estimate how many records to reserve.
  size_t used = frame(rest.substr(0, size / 32), false, framing, framed_lines, records);
  if (used != 0)
    records.reserve((records.size() - kSpareRecords) * size / used * 9 / 8 + kSpareRecords);
  used += frame(rest.substr(used), last, framing, framed_lines, records);
  framed_end = begin + used;
}

}  // namespace rowcast
