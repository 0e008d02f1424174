// Decompresses gzip and zlib with ISA-L, which is three times as fast, or else with zlib.
#ifdef ROWCAST_HAS_ISAL
#include <isa-l/igzip_lib.h>
#endif
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/checksums.h"
#include "io/decompressor.h"

namespace rowcast {
namespace {

constexpr size_t kWindow = size_t{32} << 10;

uint8_t* as_bytes(const char* text) { return reinterpret_cast<uint8_t*>(const_cast<char*>(text)); }

std::string_view name_of(Compression compression) {
  if (compression == Compression::zip) return "zip";
  return compression == Compression::gzip ? "gzip" : "zlib";
}

// Parses each member's header, for either library. ISA-L 2.30 forgets a header's flags between
// calls, so it misreads a header that spans two reads.
class InflaterBase : public Decompressor {
 public:
  InflaterBase(CompressedFile file, Compression compression)
      : Decompressor(std::move(file), name_of(compression)),
        gzip(compression != Compression::zlib) {
    in_member = resumes_ = !seeking().from.window.empty();
  }

 protected:
  /// `bits` holds the `bit_count` unread bits of the byte that `from` points into.
  virtual void begin_member(const SeekPoint& from, int bits, int bit_count) = 0;
  virtual size_t step_in_member(char* to, size_t size) = 0;

  /// How much more text must come before a seek point inside this member is wanted. Points are
  /// avoided early in a member: short ones, such as BGZF's, soon end, and a point between members
  /// needs no window.
  [[nodiscard]] uint64_t text_until_inner_point() const {
    if (!gzip || !seeking().found) return UINT64_MAX;
    const uint64_t least = seeking().spacing / 8 + 1;
    return std::max(text_until_point(), least - std::min(least, since_start_));
  }

  const bool gzip;

 private:
  size_t step(char* to, size_t size) final {
    if (resumes_) {
      if (input.empty()) return 0;
      const int used = static_cast<int>(seeking().from.bit % 8);
      begin_member(seeking().from, used == 0 ? 0 : static_cast<uint8_t>(input[0]) >> used,
                   (8 - used) % 8);
      input.remove_prefix(used == 0 ? 0 : 1);
      resumes_ = false;
      since_start_ = seeking().spacing;
    } else if (!in_member) {
      if (!skip_padding()) return 0;
      begin_member({}, 0, 0);
      header_.clear();
      has_text_ = false;
      since_start_ = 0;
      in_header_ = in_member = true;
    }
    const size_t count = in_header_ && !take_header() ? 0 : step_in_member(to, size);
    has_text_ |= count != 0;
    since_start_ += count;
    return count;
  }

  // A BGZF member is marked by the extra field "BC", and a complete file ends with an empty member.
  [[nodiscard]] bool lacks_more() const final {
    return gzip && has_text_ && header_.size() >= 16 && (header_[3] & 4) != 0 &&
           header_.compare(12, 4, "BC\2\0", 4) == 0;
  }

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

  // The header's size, by RFC 1950 or 1952. It exceeds `header_.size()` until that is complete.
  [[nodiscard]] size_t header_size() const {
    const auto byte = [&](size_t at) -> size_t {
      return at < header_.size() ? static_cast<uint8_t>(header_[at]) : 0;
    };
    if (!gzip) {
      const bool valid =
          (byte(0) & 15) == 8 && (byte(0) * 256 + byte(1)) % 31 == 0 && (byte(1) & 32) == 0;
      if (header_.size() >= 2 && !valid) fail("is corrupt");
      return 2;
    }
    const size_t flags = byte(3);
    if (!std::string_view("\x1F\x8B\x08").starts_with(header_.substr(0, 3)) || flags >= 32)
      fail("is corrupt: it has bytes that are not gzip data");
    size_t size = 10;
    if ((flags & 4) != 0) size += 2 + byte(10) + 256 * byte(11);
    for (const size_t text_flag : {8, 16}) {
      if ((flags & text_flag) != 0) size = std::min(header_.find('\0', size), header_.size()) + 1;
    }
    return size + (flags & 2);
  }

  bool resumes_;
  bool in_header_ = false;
  bool has_text_ = false;
  uint64_t since_start_ = 0;
  std::string header_;
};

#ifdef ROWCAST_HAS_ISAL
// ISA-L has no call to stop at the end of a block, or to start inside a byte. This class does both
// by setting public fields of its state. The index's checksums verify the result.
class Inflater : public InflaterBase {
 public:
  using InflaterBase::InflaterBase;

 private:
  // The most that ISA-L inflates beyond what it is asked for.
  static constexpr size_t kMostAhead = sizeof(inflate_state::tmp_out_buffer) + 1024;

  void begin_member(const SeekPoint& from, int bits, int bit_count) override {
    isal_inflate_init(&state_);
    state_.crc_flag = gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB_NO_HDR_VER;
    isal_inflate_set_dict(&state_, as_bytes(from.window.data()),
                          static_cast<uint32_t>(from.window.size()));
    state_.read_in = bits;
    state_.read_in_length = bit_count;
    state_.crc = from.crc;
    state_.total_out = from.size;
    if (seeking().found) window_ = from.window;
    stops_at_block_end_ = at_block_end_ = false;
  }

  size_t step_in_member(char* to, size_t size) override {
    at_block_end_ = false;
    size_t offered = input.size();
    const bool is_in_header =
        state_.block_state == ISAL_BLOCK_NEW_HDR || state_.block_state == ISAL_BLOCK_HDR;
    if (const uint64_t far = text_until_inner_point(); far > kMostAhead) {
      size = std::min<uint64_t>(size, far - 1024);
    } else if (is_in_header) {
      // Feed the block's header byte by byte, so that the block cannot end before it is marked.
      offered = std::min<size_t>(offered, 1);
    } else if (state_.bfinal == 0) {
      // Mark this block as the last, so that ISA-L stops after it, and expect no trailer.
      state_.bfinal = 1;
      state_.crc_flag = ISAL_GZIP_NO_HDR;
      stops_at_block_end_ = true;
    }
    state_.next_in = as_bytes(input.begin());
    state_.avail_in = static_cast<uint32_t>(offered);
    state_.next_out = as_bytes(to);
    state_.avail_out = static_cast<uint32_t>(size);
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) fail("is corrupt");
    input.remove_prefix(offered - state_.avail_in);
    const size_t count = size - state_.avail_out;
    if (seeking().found) remember({to, count});
    if (state_.block_state != ISAL_BLOCK_FINISH) return count;
    in_member = stops_at_block_end_;
    if (in_member) begin_next_block();
    return count;
  }

  void remember(std::string_view text) {
    if (window_.size() + text.size() > 2 * kWindow)
      window_.erase(0, window_.size() - (kWindow - std::min(text.size(), kWindow)));
    window_ += text.substr(text.size() - std::min(text.size(), kWindow));
  }

  void begin_next_block() {
    unread(state_.read_in_length / 8);
    const int bit_count = state_.read_in_length % 8;
    const SeekPoint here{
        .crc = state_.crc,
        .size = state_.total_out,
        .window = window_.substr(window_.size() - std::min(window_.size(), kWindow))};
    begin_member(here, static_cast<int>(state_.read_in % (1U << bit_count)), bit_count);
    at_block_end_ = true;
  }

  bool complete_point(SeekPoint& point) override {
    if (!at_block_end_ || text_until_inner_point() != 0) return false;
    point.bit -= state_.read_in_length;
    point.crc = state_.crc;
    point.size = state_.total_out;
    point.window = window_;
    return true;
  }

  inflate_state state_;
  std::string window_;  ///< It ends with the member's last kWindow bytes of text.
  bool stops_at_block_end_ = false;
  bool at_block_end_ = false;
};
#else
class Inflater : public InflaterBase {
 public:
  Inflater(CompressedFile file, Compression compression)
      : InflaterBase(std::move(file), compression) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { inflateEnd(&stream_); }

 private:
  void begin_member(const SeekPoint& from, int bits, int bit_count) override {
    inflateReset(&stream_);
    crc_ = gzip ? from.crc : 1;
    size_ = from.size;
    in_trailer_ = at_block_end_ = false;
    trailer_.clear();
    if (from.window.empty()) return;
    inflatePrime(&stream_, bit_count, bits);
    inflateSetDictionary(&stream_, as_bytes(from.window.data()),
                         static_cast<uInt>(from.window.size()));
  }

  size_t step_in_member(char* to, size_t size) override {
    if (in_trailer_) return take_trailer();
    stream_.next_in = as_bytes(input.begin());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = as_bytes(to);
    stream_.avail_out = static_cast<uInt>(size);
    const int result = ::inflate(&stream_, seeking().found ? Z_BLOCK : Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) fail("is corrupt");
    input.remove_prefix(input.size() - stream_.avail_in);
    const size_t count = size - stream_.avail_out;
    crc_ = gzip ? gzip_checksum({to, count}, crc_) : adler32_z(crc_, as_bytes(to), count);
    size_ += count;
    in_trailer_ = result == Z_STREAM_END;
    // In `data_type`, 128 means the end of a block, and 64 that the block is the member's last.
    at_block_end_ = result == Z_OK && (stream_.data_type & 192) == 128;
    return count;
  }

  size_t take_trailer() {
    // gzip's trailer is the CRC and the size. zlib's is the Adler-32, in big-endian order.
    const std::array<uint32_t, 2> expected = {gzip ? crc_ : __builtin_bswap32(crc_), size_};
    const std::string_view bytes(reinterpret_cast<const char*>(expected.data()), gzip ? 8 : 4);
    const std::string_view more = input.substr(0, bytes.size() - trailer_.size());
    trailer_ += more;
    input.remove_prefix(more.size());
    in_member = trailer_.size() < bytes.size();
    if (!bytes.starts_with(trailer_)) fail("is corrupt");
    return 0;
  }

  bool complete_point(SeekPoint& point) override {
    if (!at_block_end_ || text_until_inner_point() != 0) return false;
    point.bit -= stream_.data_type & 63;
    point.crc = crc_;
    point.size = size_;
    uInt size = 0;
    point.window.resize(kWindow);
    inflateGetDictionary(&stream_, as_bytes(point.window.data()), &size);
    point.window.resize(size);
    return true;
  }

  z_stream stream_{};
  uint32_t crc_ = 0;
  uint32_t size_ = 0;
  bool at_block_end_ = false;
  bool in_trailer_ = false;
  std::string trailer_;
};
#endif

}  // namespace

std::unique_ptr<ByteSource> inflate(CompressedFile file, Compression compression) {
  return std::make_unique<Inflater>(std::move(file), compression);
}

}  // namespace rowcast
