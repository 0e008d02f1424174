#include <bzlib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "base/interrupts.h"
#include "base/text.h"
#include "io/decompressor.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

using namespace std::string_view_literals;

class Unzstd : public Decompressor {
 public:
  explicit Unzstd(CompressedFile file) : Decompressor(std::move(file), "zstd") {
    if (!context_) throw std::bad_alloc();
    // Allow the largest window, since public data dumps are made with --long=31.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
  }

 private:
  size_t step(char* to, size_t size) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{to, size, 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(result) != 0)
      fail(concat("is corrupt or unsupported (", ZSTD_getErrorName(result), ')'));
    if (!in_member) frame_ = {.is_announced = announces_frame()};
    frame_.start += input.substr(0, std::min(in.pos, kAnnouncement.size() - frame_.start.size()));
    frame_.text_size += out.pos;
    if (out.pos != 0) frame_.last = to[out.pos - 1];
    input.remove_prefix(in.pos);
    in_member = result != 0;
    return out.pos;
  }

  // pzstd writes no end marker, but it announces each frame with a skippable one, and cuts the text
  // at whole MiB. So a file is truncated if it ends on an announcement, or on a full frame that
  // stops in the middle of a line.
  [[nodiscard]] bool lacks_more() const override {
    const bool is_full = frame_.is_announced && frame_.text_size % (uint64_t{1} << 20) == 0;
    return announces_frame() || (is_full && "\n\r\0"sv.find(frame_.last) == std::string_view::npos);
  }
  [[nodiscard]] bool announces_frame() const { return frame_.start == kAnnouncement; }

  static constexpr std::string_view kAnnouncement = "\x50\x2A\x4D\x18\x04\0\0\0"sv;
  struct {
    bool is_announced = false;
    std::string start;
    uint64_t text_size = 0;
    char last = 0;
  } frame_;

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Unbzip : public Decompressor {
 public:
  explicit Unbzip(CompressedFile file) : Decompressor(std::move(file), "bzip2") {}
  ~Unbzip() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  size_t step(char* to, size_t size) override {
    if (!in_member) {
      if (!skip_padding()) return 0;
      BZ2_bzDecompressEnd(&stream_);
      if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    }
    stream_.next_in = const_cast<char*>(input.data());
    stream_.avail_in = static_cast<unsigned>(input.size());
    stream_.next_out = to;
    stream_.avail_out = static_cast<unsigned>(size);
    const int result = BZ2_bzDecompress(&stream_);
    if (result != BZ_OK && result != BZ_STREAM_END) fail("is corrupt");
    input.remove_prefix(input.size() - stream_.avail_in);
    in_member = result == BZ_OK;
    return size - stream_.avail_out;
  }

  bz_stream stream_{};
};

class Unxz : public Decompressor {
 public:
  explicit Unxz(CompressedFile file) : Decompressor(std::move(file), "xz") {}
  ~Unxz() override { lzma_end(&stream_); }

 private:
  size_t step(char* to, size_t size) override {
    // The memory limit matches zstd's largest window.
    constexpr uint64_t kMostMemory = uint64_t{2} << 30;
    if (!in_member) {
      if (!skip_padding()) return 0;
      if (lzma_stream_decoder(&stream_, kMostMemory, 0) != LZMA_OK) throw std::bad_alloc();
    }
    stream_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(to);
    stream_.avail_out = size;
    const lzma_ret result = lzma_code(&stream_, LZMA_RUN);
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
      fail("is corrupt or unsupported");
    input.remove_prefix(input.size() - stream_.avail_in);
    in_member = result != LZMA_STREAM_END;
    return size - stream_.avail_out;
  }

  lzma_stream stream_{};
};

}  // namespace

Decompressor::Decompressor(CompressedFile file, std::string_view format)
    : file_(std::move(file)),
      format_(format),
      input_end_(file_.seeking.from.bit / 8),
      text_size_(file_.seeking.from.text),
      last_point_(text_size_) {}

size_t Decompressor::read(char* to, size_t size) {
  // A step may neither read nor write, while the codec ends empty blocks from its buffered bits.
  constexpr int kMostIdleSteps = 16;
  size = std::min<size_t>(size, size_t{1} << 30);
  for (int idle = 0;;) {
    InterruptCheck::check();
    if (in_member || !input.empty()) {
      const size_t before = input.size();
      const size_t count = step(to, size);
      starved_ = count < size;
      text_size_ += count;
      if (seeking().found) offer_point();
      if (count != 0) return count;
      idle = input.size() == before && before != 0 ? idle + 1 : 0;
      if (idle > kMostIdleSteps) fail("is corrupt");
      if (!input.empty()) continue;
    }
    read_more();
    if (input.empty() && in_member) fail("is truncated: it ends in the middle of its data");
    if (input.empty() && lacks_more()) fail("is truncated: it ends between two parts of its data");
    if (input.empty()) return 0;
  }
}

void Decompressor::read_more() {
  char* const start = buffer_.data() + kLookBehind;
  if (input.data() != nullptr)
    std::memmove(buffer_.data(), input.data() - kLookBehind, kLookBehind);
  input = {start, start};  // Keep `input` valid if the read throws.
  input = {start, file_.source->read(start, buffer_.capacity() - kLookBehind)};
  input_end_ += input.size();
}

uint64_t Decompressor::text_until_point() const {
  const uint64_t next = (last_point_ / seeking().spacing + 1) * seeking().spacing;
  return next - std::min(next, text_size_);
}

void Decompressor::offer_point() {
  if (text_until_point() != 0) return;
  SeekPoint point{.text = text_size_, .bit = (input_end_ - input.size()) * 8};
  if (in_member && !complete_point(point)) return;
  last_point_ = text_size_;
  seeking().found(point);
}

bool Decompressor::skip_padding() {
  input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
  return !input.empty();
}

void Decompressor::fail(std::string_view problem) const {
  throw FileError(file_.name,
                  concat("the ", format_, " file ", problem, "; fetch or compress it again"));
}

Compression compression_of(std::string_view start) {
  const auto has = [&](size_t at, std::string_view magic) {
    return start.substr(std::min(at, start.size())).starts_with(magic);
  };
  if (has(0, "\x1F\x8B")) return Compression::gzip;
  const bool skippable_frame = has(1, "\x2A\x4D\x18") && (start[0] & 0xF0) == 0x50;
  if (has(0, "\x28\xB5\x2F\xFD") || skippable_frame) return Compression::zstd;
  if (has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P\x90"))) return Compression::bzip2;
  return has(0, "\xFD\x37zXZ\0"sv) ? Compression::xz : Compression::none;
}

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       std::string name, Seeking seeking) {
  if (compression == Compression::none) return source;
  CompressedFile file{std::move(source), std::move(name), std::move(seeking)};
  if (compression == Compression::zstd) return std::make_unique<Unzstd>(std::move(file));
  if (compression == Compression::bzip2) return std::make_unique<Unbzip>(std::move(file));
  if (compression == Compression::xz) return std::make_unique<Unxz>(std::move(file));
  return inflate(std::move(file), compression);
}

}  // namespace rowcast
