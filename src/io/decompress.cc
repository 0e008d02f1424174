#include "io/decompress.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/buffer.h"
#include "base/interrupts.h"
#include "base/text.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

// An archive is one or more members, and may end only between them.
class Decompressor : public Source {
 public:
  Decompressor(std::unique_ptr<Source> source, std::string name, std::string_view format)
      : source_(std::move(source)), name_(std::move(name)), format_(format) {}

  size_t read(char* to, size_t size) final {
    size = std::min<size_t>(size, size_t{1} << 30);
    while (true) {
      InterruptCheck::check();
      if (in_member || !input.empty()) {
        const size_t before = input.size();
        const size_t count = step(to, size);
        starved_ = count < size;
        if (count != 0) return count;
        if (!input.empty() && input.size() == before && in_member) fail("is corrupt");
        if (!input.empty()) continue;
      }
      input = {buffer_.data(), source_->read(buffer_.data(), buffer_.capacity())};
      if (input.empty() && in_member) fail("is truncated: it ends in the middle of its data");
      if (input.empty()) return 0;
    }
  }

  bool ready(int milliseconds) final {
    return !input.empty() || !starved_ || source_->ready(milliseconds);
  }

 protected:
  /// Takes from `input` and sets `in_member`. Returns the bytes written.
  virtual size_t step(char* to, size_t size) = 0;

  [[noreturn]] void fail(std::string_view problem) const {
    throw FileError(name_,
                    concat("the ", format_, " file ", problem, "; fetch or compress it again"));
  }

  std::string_view input;
  bool in_member = false;

 private:
  std::unique_ptr<Source> source_;
  std::string name_;
  std::string_view format_;
  Buffer buffer_{size_t{128} << 10};
  bool starved_ = true;
};

class Inflater : public Decompressor {
 public:
  Inflater(std::unique_ptr<Source> source, std::string name, bool gzip)
      : Decompressor(std::move(source), std::move(name), gzip ? "gzip" : "zlib"), gzip_(gzip) {}

 private:
  size_t step(char* to, size_t size) override {
    if (!in_member) {
      // Tapes and tar pad a file with zeros.
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty()) return 0;
      isal_inflate_init(&state_);
      state_.crc_flag = gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB_NO_HDR_VER;
      header_.clear();
      in_header_ = in_member = true;
    }
    if (in_header_ && !take_header()) return 0;
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = static_cast<uint32_t>(input.size());
    state_.next_out = reinterpret_cast<uint8_t*>(to);
    state_.avail_out = static_cast<uint32_t>(size);
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) fail("is corrupt");
    input.remove_prefix(input.size() - state_.avail_in);
    in_member = state_.block_state != ISAL_BLOCK_FINISH;
    return size - state_.avail_out;
  }

  // ISA-L 2.30 forgets a header's flags between calls, so it misreads one that spans two reads.
  bool take_header() {
    const size_t had = header_.size();
    const std::string_view more = input.substr(0, std::max<size_t>(had, 64));
    header_ += more;
    const size_t size = header_size();
    in_header_ = size > header_.size();
    if (header_.size() > size_t{1} << 20) fail("is corrupt");
    input.remove_prefix(in_header_ ? more.size() : size - had);
    return !in_header_;
  }

  // RFC 1950 and RFC 1952. More than the size of `header_` if that is not yet all of it.
  [[nodiscard]] size_t header_size() const {
    const auto byte = [&](size_t at) -> size_t {
      return at < header_.size() ? static_cast<uint8_t>(header_[at]) : 0;
    };
    if (!gzip_) {
      const bool valid =
          (byte(0) & 15) == 8 && (byte(0) * 256 + byte(1)) % 31 == 0 && (byte(1) & 32) == 0;
      if (header_.size() >= 2 && !valid) fail("is corrupt");
      return 2;
    }
    if (!std::string_view("\x1F\x8B\x08").starts_with(header_.substr(0, 3))) {
      fail("is corrupt: it has bytes that are not gzip data");
    }
    const size_t flags = byte(3);
    size_t size = 10;
    if ((flags & 4) != 0) size += 2 + byte(10) + 256 * byte(11);
    for (const size_t text_flag : {8, 16}) {
      if ((flags & text_flag) != 0) size = std::min(header_.find('\0', size), header_.size()) + 1;
    }
    return size + (flags & 2);
  }

  bool gzip_;
  bool in_header_ = false;
  std::string header_;
  inflate_state state_{};
};

class Unzstd : public Decompressor {
 public:
  Unzstd(std::unique_ptr<Source> source, std::string name)
      : Decompressor(std::move(source), std::move(name), "zstd") {
    if (!context_) throw std::bad_alloc();
  }

 private:
  size_t step(char* to, size_t size) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{to, size, 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(result) != 0)
      fail(concat("is corrupt or unsupported (", ZSTD_getErrorName(result), ')'));
    input.remove_prefix(in.pos);
    in_member = result != 0;
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<Source> decompress(std::unique_ptr<Source> source, Compression compression,
                                   std::string name) {
  if (compression == Compression::none) return source;
  if (compression == Compression::zstd)
    return std::make_unique<Unzstd>(std::move(source), std::move(name));
  return std::make_unique<Inflater>(std::move(source), std::move(name),
                                    compression == Compression::gzip);
}

}  // namespace rowcast
