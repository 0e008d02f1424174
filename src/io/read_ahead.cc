// Decompression on a thread of its own, so that it overlaps decoding and other files.
#include <deque>

#include "base/buffer.h"
#include "base/threads.h"
#include "io/text_source.h"

namespace rowcast {
namespace {

constexpr size_t kBlock = size_t{256} << 10;

class ReadAhead : public Source {
 public:
  ReadAhead(std::unique_ptr<Source> source, size_t bytes)
      : source_(std::move(source)), most_blocks_(bytes / kBlock + 1), worker_([this] { fill(); }) {}

  ~ReadAhead() override {
    const std::scoped_lock lock(mutex_);
    dropped_ = true;
    changed_.notify_all();
  }

  size_t read(char* to, size_t size) override {
    if (current_.rest.empty()) {
      std::unique_lock lock(mutex_);
      InterruptCheck::wait(changed_, lock, [&] { return !blocks_.empty() || ended_; });
      if (blocks_.empty() && failure_) std::rethrow_exception(failure_);
      if (blocks_.empty()) return 0;
      current_ = std::move(blocks_.front());
      blocks_.pop_front();
      changed_.notify_all();
    }
    const size_t count = current_.rest.copy(to, size);
    current_.rest.remove_prefix(count);
    return count;
  }

 private:
  struct Block {
    Buffer buffer;
    std::string_view rest;
  };

  void fill() {
    std::unique_lock lock(mutex_);
    while (!ended_) {
      changed_.wait(lock, [&] { return blocks_.size() < most_blocks_ || dropped_; });
      if (dropped_) return;
      lock.unlock();
      Block block;
      std::exception_ptr failure;
      try {
        block.buffer = Buffer(kBlock);
        block.rest = {block.buffer.data(), source_->read(block.buffer.data(), kBlock)};
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      failure_ = failure;
      ended_ = block.rest.empty();
      if (!ended_) blocks_.push_back(std::move(block));
      changed_.notify_all();
    }
  }

  std::unique_ptr<Source> source_;
  size_t most_blocks_;
  Block current_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Block> blocks_;
  std::exception_ptr failure_;
  bool ended_ = false;
  bool dropped_ = false;
  Worker worker_;
};

}  // namespace

std::unique_ptr<Source> read_ahead(std::unique_ptr<Source> source, size_t bytes) {
  return std::make_unique<ReadAhead>(std::move(source), bytes);
}

}  // namespace rowcast
