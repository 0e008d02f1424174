// Stream and file-object inputs, and the helpers that all inputs share.
#include "io/input.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/buffer.h"
#include "base/interrupts.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

class StreamInput : public Input {
 public:
  StreamInput(std::string name, bool foreign, std::function<std::unique_ptr<ByteSource>()> open)
      : Input(std::move(name)), foreign_(foreign), open_(std::move(open)) {}

  [[nodiscard]] bool is_stream() const override { return true; }
  [[nodiscard]] bool is_foreign() const override { return foreign_; }

  std::unique_ptr<ByteSource> open_stream(Access access) override {
    if (consumed_) {
      throw FileError(name(),
                      "a pipe or stream can be read only once; save it to a file to read it again");
    }
    if (!stream_) stream_ = open_();
    consumed_ = access == Access::consume;
    auto replay = std::make_unique<Replay>();
    replay->keeps = !consumed_;
    replay->stream = consumed_ ? std::move(stream_) : stream_;
    replay->kept = consumed_ ? std::move(kept_) : kept_;
    return replay;
  }

 private:
  // Gives the bytes that earlier peeks kept, and then the rest of the stream.
  struct Replay : ByteSource {
    size_t read(char* to, size_t size) override {
      if (const std::string_view known = kept->bytes(); at < known.size()) {
        const size_t count = known.copy(to, size, at);
        at += count;
        return count;
      }
      const size_t count = stream->read(to, size);
      if (keeps) {
        std::memcpy(kept->extend(count), to, count);
        at += count;
      }
      return count;
    }
    bool ready(int milliseconds) override {
      return at < kept->bytes().size() || stream->ready(milliseconds);
    }

    std::shared_ptr<ByteSource> stream;
    std::shared_ptr<GrowingBuffer> kept;
    size_t at = 0;
    bool keeps = false;
  };

  bool foreign_;
  std::function<std::unique_ptr<ByteSource>()> open_;
  std::shared_ptr<ByteSource> stream_;
  std::shared_ptr<GrowingBuffer> kept_ = std::make_shared<GrowingBuffer>();
  std::atomic<bool> consumed_ = false;
};

class ForeignInput : public Input {
 public:
  ForeignInput(std::string name, ForeignFile file)
      : Input(std::move(name)), file_(std::move(file)) {}

  std::optional<FileVersion> version() override { return file_.version(); }
  [[nodiscard]] bool is_foreign() const override { return true; }

  std::shared_ptr<RangeReader> open_ranges(const FileVersion& version) override {
    if (file_.version() != version) throw_changed(name());
    return std::make_shared<Reading>(*this, version);
  }

 private:
  struct Reading : RangeReader {
    Reading(ForeignInput& opened, const FileVersion& found) : input(opened), version(found) {}

    void read(std::span<const ByteRange> ranges, char* to) override {
      for (auto [offset, size] : ranges) {
        while (size != 0) {
          InterruptCheck::check();
          const size_t count = input.file_.read(offset, to, size);
          if (count == 0) throw_changed(input.name());
          offset += count;
          to += count;
          size -= count;
        }
        // Getting the version may cost a request, so check it only at the end of the file.
        if (offset == version.size && input.file_.version() != version) throw_changed(input.name());
      }
    }

    ForeignInput& input;
    FileVersion version;
  };

  ForeignFile file_;
};

class RangeSource : public ByteSource {
 public:
  RangeSource(std::shared_ptr<RangeReader> ranges, uint64_t begin, uint64_t end,
              uint64_t likely_end)
      : ranges_(std::move(ranges)),
        at_(std::min(begin, end)),
        asked_(at_),
        end_(end),
        likely_end_(std::max(at_, likely_end)) {}

  size_t read(char* to, size_t size) override {
    size = std::min<uint64_t>(size, end_ - at_);
    if (size == 0) return 0;
    ask_ahead(at_ + size);
    ranges_->read_at(at_, size, to);
    at_ += size;
    return size;
  }

 private:
  // Requests up to `likely_end_`. Past that, the read-ahead grows with the distance already read.
  void ask_ahead(uint64_t needed) {
    constexpr uint64_t kLeast = uint64_t{64} << 10;
    constexpr uint64_t kStep = uint64_t{1} << 20;
    constexpr uint64_t kMost = uint64_t{32} << 20;
    const uint64_t ahead = at_ < likely_end_ ? likely_end_ - at_ : 8 * (at_ - likely_end_);
    const uint64_t target =
        std::min(std::max(needed, at_ + std::clamp(ahead, kLeast, kMost)), end_);
    if (target <= asked_ || (asked_ >= needed && target < std::min(asked_ + kStep, end_))) return;
    ranges_->request({asked_, target - asked_});
    asked_ = target;
  }

  std::shared_ptr<RangeReader> ranges_;
  uint64_t at_;
  uint64_t asked_;
  uint64_t end_;
  uint64_t likely_end_;
};

}  // namespace

size_t ByteSource::read_fully(char* to, size_t size) {
  size_t done = 0;
  while (done < size) {
    InterruptCheck::check();
    const size_t count = read(to + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

bool ByteSource::discard(uint64_t size) {
  if (size == 0) return true;
  const Buffer scratch(size_t{256} << 10);
  while (size != 0) {
    const size_t count = read_fully(scratch.data(), std::min<uint64_t>(size, scratch.capacity()));
    if (count == 0) return false;
    size -= count;
  }
  return true;
}

std::unique_ptr<ByteSource> read_through(std::shared_ptr<RangeReader> ranges, uint64_t begin,
                                         uint64_t end, uint64_t likely_end) {
  return std::make_unique<RangeSource>(std::move(ranges), begin, end, likely_end);
}

std::shared_ptr<RangeReader> Input::open_ranges(const FileVersion& /*version*/) {
  throw std::logic_error("a stream cannot seek");
}

std::unique_ptr<ByteSource> Input::open_stream(Access /*access*/) {
  throw std::logic_error("a file is read by ranges");
}

std::shared_ptr<Input> stream_input(std::string name, bool foreign,
                                    std::function<std::unique_ptr<ByteSource>()> open) {
  return std::make_shared<StreamInput>(std::move(name), foreign, std::move(open));
}

std::shared_ptr<Input> foreign_input(std::string name, ForeignFile file) {
  return std::make_shared<ForeignInput>(std::move(name), std::move(file));
}

size_t threads_for_looking(size_t files, size_t threads) {
  return std::min(threads, files / 64 + 1);
}

size_t threads_for_looking(const Inputs& inputs, size_t threads) {
  if (std::ranges::any_of(inputs, &Input::is_foreign)) return 1;
  if (std::ranges::any_of(inputs, &Input::is_remote)) return kThreadsForRemoteFiles;
  return threads_for_looking(inputs.size(), threads);
}

void throw_changed(const std::string& name) {
  throw FileError(name, "the file changed while it was being read; start the pass again");
}

}  // namespace rowcast
