// Inputs other than paths.
#include "io/input.h"

#include <algorithm>
#include <cstring>

#include "base/buffer.h"
#include "base/threads.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

class StreamInput : public Input {
 public:
  StreamInput(std::string name, bool foreign, std::function<std::unique_ptr<Source>()> open)
      : Input(std::move(name)), foreign_(foreign), open_(std::move(open)) {}

  std::optional<FileVersion> version() override { return std::nullopt; }
  [[nodiscard]] bool is_foreign() const override { return foreign_; }

  std::unique_ptr<Source> open(uint64_t /*offset*/, std::optional<FileVersion>,
                               Access access) override {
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
  struct Replay : Source {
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

    std::shared_ptr<Source> stream;
    std::shared_ptr<GrowingBuffer> kept;
    size_t at = 0;
    bool keeps = false;
  };

  bool foreign_;
  std::function<std::unique_ptr<Source>()> open_;
  std::shared_ptr<Source> stream_;
  std::shared_ptr<GrowingBuffer> kept_ = std::make_shared<GrowingBuffer>();
  std::atomic<bool> consumed_ = false;
};

class ForeignInput : public Input {
 public:
  ForeignInput(std::string name, ForeignFile file)
      : Input(std::move(name)), file_(std::move(file)) {}

  std::optional<FileVersion> version() override { return file_.version(); }
  [[nodiscard]] bool is_foreign() const override { return true; }
  [[nodiscard]] std::string lasting_name() const override { return file_.lasting ? name() : ""; }

  std::unique_ptr<Source> open(uint64_t offset, std::optional<FileVersion> version,
                               Access) override {
    auto source = std::make_unique<Reading>();
    source->input = this;
    source->offset = offset;
    source->version = file_.version();
    if (version && *version != source->version) throw_changed(name());
    return source;
  }

 private:
  struct Reading : Source {
    size_t read(char* to, size_t size) override {
      const size_t count = offset < version.size ? input->file_.read(offset, to, size) : 0;
      offset += count;
      if (count == 0 && (offset < version.size || input->file_.version() != version))
        throw_changed(input->name());
      return count;
    }
    bool seek(uint64_t to) override {
      offset = to;
      return true;
    }

    ForeignInput* input = nullptr;
    uint64_t offset = 0;
    FileVersion version;
  };

  ForeignFile file_;
};

}  // namespace

size_t Source::read_fully(char* to, size_t size) {
  size_t done = 0;
  while (done < size) {
    InterruptCheck::check();
    const size_t count = read(to + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

bool Source::discard(uint64_t size) {
  if (size == 0) return true;
  const Buffer scratch(size_t{256} << 10);
  while (size != 0) {
    const size_t count = read_fully(scratch.data(), std::min<uint64_t>(size, scratch.capacity()));
    if (count == 0) return false;
    size -= count;
  }
  return true;
}

std::shared_ptr<Input> stream_input(std::string name, bool foreign,
                                    std::function<std::unique_ptr<Source>()> open) {
  return std::make_shared<StreamInput>(std::move(name), foreign, std::move(open));
}

std::shared_ptr<Input> foreign_input(std::string name, ForeignFile file) {
  return std::make_shared<ForeignInput>(std::move(name), std::move(file));
}

void throw_changed(const std::string& name) {
  throw FileError(name, "the file changed while it was being read; start the pass again");
}

}  // namespace rowcast
