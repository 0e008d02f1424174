// Reads remote files with many requests in flight, and bounds the memory that they hold.
#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "base/buffer.h"
#include "base/fork_safe.h"
#include "base/io_task.h"
#include "io/stores.h"

namespace rowcast {
namespace {

// With 30 ms of latency and 80 MB/s for each connection, these sizes allow 1,200 MB/s.
constexpr size_t kRequestSize = size_t{2} << 20;
constexpr size_t kMostAhead = size_t{64} << 20;

uint64_t end_of(ByteRange range) { return range.offset + range.size; }

}  // namespace

// One process-wide mutex guards every ReadAhead and every RemoteRanges.
struct ReadAhead {
  struct PendingRange {
    RangeReader* reader;  ///< A RemoteRanges.
    ByteRange range;
  };

  void start_pending();

  std::deque<PendingRange> pending;  ///< Not yet requested.
  size_t held = 0;                   ///< Bytes requested by `start_pending`, and not yet read.
};

namespace {

struct Request {
  Request(const std::string& address, const FileVersion& version, ByteRange wanted, bool is_counted,
          bool is_checked)
      : range(wanted),
        unread(wanted.size),
        counted(is_counted ? wanted.size : 0),
        task([address, version, wanted, is_checked, to = bytes] {
          *to = Buffer(wanted.size);
          fetch(address, version, wanted, is_checked, to->data());
        }) {}

  ByteRange range;
  size_t unread;
  size_t counted;
  std::shared_ptr<Buffer> bytes = std::make_shared<Buffer>();
  IoTask task;
};

class RemoteRanges : public RangeReader {
 public:
  RemoteRanges(std::string address, const FileVersion& version)
      : address_(std::move(address)), version_(version) {}

  ~RemoteRanges() override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    if (!ahead_) return;
    if (pending_bytes_ != 0)
      std::erase_if(ahead_->pending, [this](const auto& next) { return next.reader == this; });
    for (const auto& [offset, request] : requests_) ahead_->held -= request->counted;
  }

  void read(std::span<const ByteRange> ranges, char* to) override {
    std::vector<std::pair<std::shared_ptr<Request>, ByteRange>> parts;
    std::unique_lock lock(fork_safe_mutex<ReadAhead>());
    for (const ByteRange& range : ranges) {
      for (uint64_t at = range.offset; at < end_of(range);) {
        const auto found = request_at(at, end_of(range));
        Request& request = *found->second;
        const size_t size = std::min(end_of(range), end_of(request.range)) - at;
        parts.emplace_back(found->second, ByteRange{at - request.range.offset, size});
        at += size;
        request.unread -= std::min(request.unread, size);
        if (request.unread != 0) continue;
        if (ahead_) ahead_->held -= request.counted;
        requests_.erase(found);
      }
    }
    if (ahead_) ahead_->start_pending();
    lock.unlock();
    for (const auto& [request, part] : parts) {
      request->task.wait();
      std::memcpy(std::exchange(to, to + part.size), request->bytes->data() + part.offset,
                  part.size);
    }
  }

  void prefetch(std::span<const ByteRange> ranges,
                const std::shared_ptr<ReadAhead>& bound) override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    if (!ahead_) ahead_ = bound;
    for (const ByteRange& range : ranges) {
      if (range.size != 0) ahead_->pending.push_back({this, range});
      pending_bytes_ += range.size;
    }
    ahead_->start_pending();
  }

  void request(ByteRange range) override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    for (uint64_t at = range.offset; at < end_of(range);)
      at = end_of(request_at(at, end_of(range))->second->range);
  }

  void rely_on_checksums() override { is_checked_ = true; }

  using Requests = std::multimap<uint64_t, std::shared_ptr<Request>>;

  /// Requests the front of the pending range `next`, and leaves the rest in it. Only a request that
  /// is made `in_turn` counts towards the bound.
  Requests::iterator start_request(ByteRange& next, bool in_turn) {
    const ByteRange front = front_of(next);
    next = {end_of(front), next.size - front.size};
    pending_bytes_ -= front.size;
    ahead_->held += in_turn ? front.size : 0;
    return start(front, in_turn);
  }

 private:
  // A small remainder joins this request, since it is not worth one of its own.
  static ByteRange front_of(ByteRange range) {
    return {range.offset, range.size < kRequestSize * 3 / 2 ? range.size : kRequestSize};
  }

  Requests::iterator start(ByteRange range, bool is_counted) {
    return requests_.emplace(range.offset, std::make_shared<Request>(address_, version_, range,
                                                                     is_counted, is_checked_));
  }

  // Finds or starts a request that holds byte `at`. The ranges of neighbouring spans overlap, and
  // each read must consume the request that was made for it, which is the one that starts nearest.
  Requests::iterator request_at(uint64_t at, uint64_t end) {
    const auto after = requests_.upper_bound(at);
    const auto before = after == requests_.begin() ? requests_.end() : std::prev(after);
    const bool is_held = before != requests_.end() && at < end_of(before->second->range);
    if (is_held && (before->first == at || before->second->unread != before->second->range.size))
      return before;
    if (pending_bytes_ != 0) {
      auto& pending = ahead_->pending;
      auto next = std::ranges::find_if(pending, [&](const auto& each) {
        return each.reader == this && each.range.offset == at && each.range.size != 0;
      });
      if (next == pending.end() && !is_held) {
        next = std::ranges::find_if(pending, [&](const auto& each) {
          return each.reader == this && at - each.range.offset < each.range.size;
        });
      }
      if (next != pending.end()) {
        if (const ByteRange passed{next->range.offset, at - next->range.offset}; passed.size != 0) {
          next->range = {at, next->range.size - passed.size};
          next = std::next(pending.insert(next, {this, passed}));
        }
        return start_request(next->range, false);
      }
    }
    if (is_held) return before;
    return start(front_of({at, std::min(end, after != requests_.end() ? after->first : end) - at}),
                 false);
  }

  const std::string address_;
  const FileVersion version_;
  Requests requests_;  ///< Keyed by offset. A request is removed once it has all been read.
  std::shared_ptr<ReadAhead> ahead_;
  uint64_t pending_bytes_ = 0;
  bool is_checked_ = false;
};

class RemoteInput : public Input {
 public:
  explicit RemoteInput(std::string address)
      : Input(shown_url(address)), address_(std::move(address)) {}

  std::optional<FileVersion> version() override { return remote_version(address_); }
  std::shared_ptr<RangeReader> open_ranges(const FileVersion& version) override {
    return std::make_shared<RemoteRanges>(address_, version);
  }
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] std::string lasting_name() const override { return url_of(address_); }
  [[nodiscard]] std::string location() const override { return address_; }

 private:
  std::string address_;
};

}  // namespace

void ReadAhead::start_pending() {
  while (!pending.empty() && (held < kMostAhead || pending[0].range.size == 0)) {
    PendingRange& next = pending[0];
    if (next.range.size != 0)
      static_cast<RemoteRanges*>(next.reader)->start_request(next.range, true);
    if (next.range.size == 0) pending.pop_front();
  }
}

std::shared_ptr<ReadAhead> make_read_ahead() { return std::make_shared<ReadAhead>(); }

std::shared_ptr<Input> remote_input(std::string address) {
  return std::make_shared<RemoteInput>(std::move(address));
}

Inputs remote_inputs(const std::string& address) {
  Inputs inputs;
  for (FoundFile& file : find_remote(address)) {
    inputs.push_back(remote_input(std::move(file.location)));
    inputs.back()->standing = file.standing;
  }
  return inputs;
}

}  // namespace rowcast
