#include "io/text_source.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/text.h"
#include "io/decompress.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

using namespace std::string_view_literals;

class Counted : public Source {
 public:
  Counted(std::unique_ptr<Source> source, std::atomic<uint64_t>& total)
      : source_(std::move(source)), total_(total) {}

  size_t read(char* to, size_t size) override {
    const size_t count = source_->read(to, size);
    total_ += count;
    return count;
  }
  bool ready(int milliseconds) override { return source_->ready(milliseconds); }

 private:
  std::unique_ptr<Source> source_;
  std::atomic<uint64_t>& total_;
};

// Shows a source's first bytes without using them up.
class Peeked : public Source {
 public:
  /// Taking the head of a file of `whole` bytes saves a second read.
  explicit Peeked(std::unique_ptr<Source> source, uint64_t whole = 0) : source_(std::move(source)) {
    const size_t wanted = std::clamp<uint64_t>(whole, kShown, kHead);
    bytes_ = Buffer(wanted);
    size_t size = 0;
    for (size_t count = 1; count != 0 && size < kShown && (size < 4 || source_->ready(0));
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
  static constexpr size_t kShown = 12;
  static constexpr size_t kHead = size_t{32} << 10;

  std::unique_ptr<Source> source_;
  Buffer bytes_;
  std::string_view start_;
};

class Transcoded : public Source {
 public:
  Transcoded(std::unique_ptr<Source> source, std::string name, const std::string& encoding)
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

  std::unique_ptr<Source> source_;
  std::string name_;
  std::string encoding_;
  Transcoder transcoder_;
  std::string raw_;
  std::string converted_;
  size_t at_ = 0;
  uint64_t offset_ = 0;
};

Compression compression_of(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::gzip;
  const bool skippable_frame =
      start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  return start.starts_with("\x28\xB5\x2F\xFD") || skippable_frame ? Compression::zstd
                                                                  : Compression::none;
}

void refuse_other_formats(std::string_view start, const std::string& name) {
  const auto refuse_if = [&](bool matches, std::string_view what) {
    if (matches)
      throw FileError(name, concat("this is ", what,
                                   ", not delimited text; convert it to plain, gzip or zstd text"));
  };
  refuse_if(start.starts_with("PK\x03\x04"), "a zip archive or an Excel workbook");
  refuse_if(start.starts_with("\xD0\xCF\x11\xE0"), "an Excel workbook");
  refuse_if(start.starts_with("BZh") && start.find("1AY&SY") == 4, "a bzip2 file");
  refuse_if(start.starts_with("\xFD"
                              "7zXZ"),
            "an xz file");
  refuse_if(start.starts_with("\x04\x22\x4D\x18"), "an lz4 file");
  refuse_if(start.starts_with("PAR1\x15"), "a Parquet file");
  refuse_if(start.starts_with("\x93NUMPY"), "a NumPy file");
  refuse_if(compression_of(start) != Compression::none, "an archive inside an archive");
}

std::optional<std::string> marked_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  return std::nullopt;
}

}  // namespace

Text open_text(Input& input, const TextOptions& options) {
  std::shared_ptr<RangeReader> ranges =
      options.version ? input.open_ranges(*options.version) : nullptr;
  const uint64_t size = options.version.value_or(FileVersion()).size;
  std::unique_ptr<Source> bytes =
      ranges ? read_through(ranges, 0, size) : input.open_stream(options.access);
  if (options.bytes_read != nullptr)
    bytes = std::make_unique<Counted>(std::move(bytes), *options.bytes_read);
  auto source = std::make_unique<Peeked>(std::move(bytes), size);
  const Compression compression =
      options.zlib ? Compression::zlib : compression_of(source->start());
  Text text{.compressed = compression != Compression::none};
  if (text.compressed) {
    source = std::make_unique<Peeked>(decompress(std::move(source), compression, input.name()));
  }
  refuse_other_formats(source->start(), input.name());
  const std::optional<std::string> wide =
      options.encoding ? options.encoding : marked_encoding(source->start());
  if (wide && kind_of_encoding(*wide) == EncodingKind::by_stream) {
    text.source = std::make_unique<Transcoded>(std::move(source), input.name(), *wide);
    text.utf8 = true;
  } else {
    text.utf8 = source->start().starts_with("\xEF\xBB\xBF");
    text.source = std::move(source);
    if (!text.compressed) text.ranges = std::move(ranges);
  }
  return text;
}

}  // namespace rowcast
