#include "io/text_source.h"

#include <algorithm>
#include <array>

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/text.h"
#include "io/tar.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

using namespace std::string_view_literals;

class Counted : public ByteSource {
 public:
  Counted(std::unique_ptr<ByteSource> source, std::atomic<uint64_t>& total)
      : source_(std::move(source)), total_(total) {}

  size_t read(char* to, size_t size) override {
    const size_t count = source_->read(to, size);
    total_ += count;
    return count;
  }
  bool ready(int milliseconds) override { return source_->ready(milliseconds); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::atomic<uint64_t>& total_;
};

// Shows a source's first bytes without consuming them.
class Peeked : public ByteSource {
 public:
  /// `whole` is the file's size, if it is known. Reading a larger head then saves a second read.
  explicit Peeked(std::unique_ptr<ByteSource> source, uint64_t whole = 0)
      : source_(std::move(source)) {
    const size_t wanted = std::clamp<uint64_t>(whole, kShown, kHead);
    bytes_ = Buffer(wanted);
    size_t size = 0;
    for (size_t count = 1; count != 0 && size < kShown &&
                           (needs_more_bytes({bytes_.data(), size}) || source_->ready(0));
         size += count) {
      count = source_->read(bytes_.data() + size, wanted - size);
    }
    start_ = {bytes_.data(), size};
  }

  [[nodiscard]] std::string_view start() const { return start_.substr(0, kShown); }

  size_t read(char* to, size_t size) override {
    if (start_.empty()) return source_->read(to, size);
    const size_t count = start_.copy(to, size);
    start_.remove_prefix(count);
    return count;
  }
  bool ready(int milliseconds) override { return !start_.empty() || source_->ready(milliseconds); }

 private:
  // Whether `start` is too short to tell a BOM or a binary format's magic from text.
  static bool needs_more_bytes(std::string_view start) {
    return start.size() < 4 ||
           (start.size() < kMagicSize && (start.starts_with("BZh") || start[0] == '\xFD'));
  }

  static constexpr size_t kShown = kTarBlock;
  static constexpr size_t kHead = size_t{32} << 10;

  std::unique_ptr<ByteSource> source_;
  Buffer bytes_;
  std::string_view start_;
};

class Transcoded : public ByteSource {
 public:
  Transcoded(std::unique_ptr<ByteSource> source, std::string name, const std::string& encoding)
      : source_(std::move(source)),
        name_(std::move(name)),
        encoding_(encoding),
        transcoder_(encoding) {}

  size_t read(char* to, size_t size) override {
    while (at_ == converted_.size()) {
      if (!convert_more()) return 0;
    }
    const size_t count = converted_.copy(to, size, at_);
    at_ += count;
    return count;
  }
  bool ready(int milliseconds) override {
    return at_ < converted_.size() || source_->ready(milliseconds);
  }

 private:
  bool convert_more() {
    constexpr size_t kStep = size_t{64} << 10;
    const size_t left = raw_.size();
    raw_.resize(left + kStep);
    raw_.resize(left + source_->read(&raw_[left], kStep));
    if (raw_.empty()) return false;
    converted_.clear();
    at_ = 0;
    std::string_view rest = raw_;
    const bool valid = raw_.size() > left && transcoder_.convert(rest, converted_);
    offset_ += raw_.size() - rest.size();
    if (!valid) {
      throw FileError(name_, concat("byte ", offset_, " does not start a whole ", encoding_,
                                    " character; check encoding=, and that the file is complete"));
    }
    raw_.erase(0, raw_.size() - rest.size());
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string encoding_;
  Transcoder transcoder_;
  std::string raw_;
  std::string converted_;
  size_t at_ = 0;
  uint64_t offset_ = 0;
};

void refuse_other_formats(std::string_view start, const std::string& name) {
  const auto refuse_if = [&](bool matches, std::string_view what) {
    if (matches) throw FileError(name, concat("this is ", what, ", not text; export it as CSV"));
  };
  refuse_if(start.starts_with("\xD0\xCF\x11\xE0"), "an Excel workbook");
  refuse_if(start.starts_with("PAR1\x15"), "a Parquet file");
  refuse_if(start.starts_with("\x93NUMPY"), "a NumPy file");
  if (start.starts_with("PK\x03\x04") || is_tar_header(start)) {
    throw FileError(name, concat("this is a ", is_tar_header(start) ? "tar" : "zip",
                                 " archive, and is not read from a pipe, inside another, or "
                                 "among many files unless its name ends in .zip or has .tar; "
                                 "save it under such a name, or unpack it"));
  }
  // zlib's magic is "xœ" in Windows-1252, and is not valid UTF-8.
  const auto starts = [&](std::string_view magic) { return start.starts_with(magic); };
  if (std::ranges::any_of(
          std::array{"\x04\x22\x4D\x18"sv, "7z\xBC\xAF"sv, "]\0\0"sv, "\x1F\x9D"sv, "x\x9C"sv},
          starts) ||
      compression_of(start) != Compression::none) {
    throw FileError(
        name,
        "it is compressed as lz4, 7z, lzma, Z or zlib, or three times over; use gzip or zstd");
  }
}

// Refuses an empty or damaged file that is named as compressed. Plain text under such a name is
// read, since browsers unpack a download and keep its name.
void refuse_misnamed(std::string_view start, const std::string& name, bool is_wide) {
  // Ignore a URL's query, and the rest of an fsspec chain.
  const size_t end = std::min(name.rfind("?..."), name.find("::", name.find("://")));
  if (!is_named_like(name.substr(0, end), {"*.gz", "*.gzip", "*.bgz", "*.zst", "*.zstd", "*.bz2",
                                           "*.xz", "*.zip", "*.tar", "*.tgz", "*.tbz", "*.txz"}))
    return;
  const bool is_cut =
      start.size() < kMagicSize && start.find_first_of(",\t\r\n") == std::string_view::npos;
  const bool is_binary = !is_wide && std::ranges::any_of(start, [](unsigned char byte) {
    return byte == 0 || (byte >= 4 && byte <= 8) || (byte >= 14 && byte <= 25);
  });
  if (!is_cut && !is_binary) return;
  throw FileError(name, concat("its name says that it is compressed or an archive, but ",
                               start.empty() ? "it has no bytes" : "its first bytes are damaged",
                               "; fetch it again"));
}

std::optional<std::string> marked_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  return std::nullopt;
}

}  // namespace

Text open_text(Input& input, const TextOptions& options) {
  std::shared_ptr<RangeReader> ranges = options.ranges;
  if (!ranges && options.version) ranges = input.open_ranges(*options.version);
  const uint64_t size = options.version.value_or(FileVersion()).size;
  std::unique_ptr<ByteSource> bytes = ranges ? read_through(ranges, 0, size, uint64_t{64} << 10)
                                             : input.open_stream(options.access);
  if (options.bytes_read != nullptr) bytes = count_bytes(std::move(bytes), *options.bytes_read);
  if (input.is_forward_only()) ranges = nullptr;
  auto source = std::make_unique<Peeked>(std::move(bytes), size);
  Text text;
  // A stream's name proves nothing, since its file object may already decompress it.
  bool is_as_named = input.is_stream();
  // Unwrap up to two layers, since a zip member may itself be compressed.
  for (const bool is_outer : {true, false}) {
    Compression compression = compression_of(source->start());
    if (is_outer && input.is_zipped()) compression = Compression::zip;
    if (is_outer && options.zlib) compression = Compression::zlib;
    if (compression == Compression::none) break;
    is_as_named = compression != Compression::zip;
    source = std::make_unique<Peeked>(decompress(std::move(source), compression, input.name()));
    text.compressed = true;
    text.resumable = is_outer && ranges ? compression : Compression::none;
  }
  refuse_other_formats(source->start(), input.name());
  const std::optional<std::string> wide =
      options.encoding ? options.encoding : marked_encoding(source->start());
  const EncodingKind kind = wide ? kind_of_encoding(*wide) : EncodingKind::utf8;
  if (!is_as_named) refuse_misnamed(source->start(), input.name(), kind == EncodingKind::by_stream);
  const bool hides_escapes = kind == EncodingKind::by_record && options.escape &&
                             hides_in_characters(*wide, *options.escape) &&
                             !source->start().starts_with("\xEF\xBB\xBF");
  if (kind == EncodingKind::by_stream || hides_escapes) {
    text.source = std::make_unique<Transcoded>(std::move(source), input.name(), *wide);
    text.resumable = Compression::none;
    text.utf8 = true;
  } else {
    text.utf8 = source->start().starts_with("\xEF\xBB\xBF");
    text.source = std::move(source);
    if (!text.compressed) text.ranges = std::move(ranges);
  }
  return text;
}

std::unique_ptr<ByteSource> count_bytes(std::unique_ptr<ByteSource> source,
                                        std::atomic<uint64_t>& total) {
  return std::make_unique<Counted>(std::move(source), total);
}

bool is_compressed(Input& input, const FileVersion& version) {
  if (input.is_forward_only()) return true;
  std::string start(std::min<uint64_t>(kMagicSize, version.size), '\0');
  input.open_ranges(version)->read_at(0, start.size(), start.data());
  return compression_of(start) != Compression::none;
}

}  // namespace rowcast
