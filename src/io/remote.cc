// Remote files: many requests are on their way at once, and what they hold is bounded.
#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "base/buffer.h"
#include "base/errand.h"
#include "base/fork_safe.h"
#include "io/stores.h"

namespace rowcast {
namespace {

// At 30 ms and 80 MB/s a connection, these allow 1,200 MB/s.
constexpr size_t kRequestSize = size_t{2} << 20;
constexpr size_t kMostAhead = size_t{64} << 20;

uint64_t end_of(ByteRange range) { return range.offset + range.size; }

}  // namespace

// One mutex guards all of these and their readers.
struct ReadAhead {
  struct Wish {
    RangeReader* reader;  ///< A RemoteRanges.
    ByteRange range;
  };

  void grant_wishes();

  std::deque<Wish> wishes;  ///< Not yet requested.
  size_t held = 0;          ///< Requested in its turn, and not yet read.
};

namespace {

struct Request {
  Request(const std::string& address, const FileVersion& version, ByteRange wanted, bool is_counted,
          bool is_checked)
      : range(wanted),
        unread(wanted.size),
        counted(is_counted ? wanted.size : 0),
        errand([address, version, wanted, is_checked, to = bytes] {
          *to = Buffer(wanted.size);
          fetch(address, version, wanted, is_checked, to->data());
        }) {}

  ByteRange range;
  size_t unread;
  size_t counted;
  std::shared_ptr<Buffer> bytes = std::make_shared<Buffer>();
  Errand errand;
};

class RemoteRanges : public RangeReader {
 public:
  RemoteRanges(std::string address, const FileVersion& version)
      : address_(std::move(address)), version_(version) {}

  ~RemoteRanges() override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    if (!ahead_) return;
    if (wished_ != 0)
      std::erase_if(ahead_->wishes, [this](const auto& wish) { return wish.reader == this; });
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
    if (ahead_) ahead_->grant_wishes();
    lock.unlock();
    for (const auto& [request, part] : parts) {
      request->errand.wait();
      std::memcpy(std::exchange(to, to + part.size), request->bytes->data() + part.offset,
                  part.size);
    }
  }

  void prefetch(std::span<const ByteRange> ranges,
                const std::shared_ptr<ReadAhead>& bound) override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    if (!ahead_) ahead_ = bound;
    for (const ByteRange& range : ranges) {
      if (range.size != 0) ahead_->wishes.push_back({this, range});
      wished_ += range.size;
    }
    ahead_->grant_wishes();
  }

  void request(ByteRange range) override {
    const std::scoped_lock lock(fork_safe_mutex<ReadAhead>());
    for (uint64_t at = range.offset; at < end_of(range);)
      at = end_of(request_at(at, end_of(range))->second->range);
  }

  void rely_on_checksums() override { is_checked_ = true; }

  using Requests = std::multimap<uint64_t, std::shared_ptr<Request>>;

  /// Requests the front of a wish, which is left with the rest.
  Requests::iterator grant(ByteRange& wish, bool in_turn) {
    const ByteRange granted = front_of(wish);
    wish = {end_of(granted), wish.size - granted.size};
    wished_ -= granted.size;
    ahead_->held += in_turn ? granted.size : 0;
    return start(granted, in_turn);
  }

 private:
  // A little more than usual is not worth a request of its own.
  static ByteRange front_of(ByteRange range) {
    return {range.offset, range.size < kRequestSize * 3 / 2 ? range.size : kRequestSize};
  }

  Requests::iterator start(ByteRange range, bool is_counted) {
    return requests_.emplace(range.offset, std::make_shared<Request>(address_, version_, range,
                                                                     is_counted, is_checked_));
  }

  // One that holds the byte. The ranges of neighbouring spans overlap, and each read must use up
  // the one that was asked for it: the one that starts nearest.
  Requests::iterator request_at(uint64_t at, uint64_t end) {
    const auto after = requests_.upper_bound(at);
    const auto before = after == requests_.begin() ? requests_.end() : std::prev(after);
    const bool is_held = before != requests_.end() && at < end_of(before->second->range);
    if (is_held && (before->first == at || before->second->unread != before->second->range.size))
      return before;
    if (wished_ != 0) {
      auto& wishes = ahead_->wishes;
      auto wish = std::ranges::find_if(wishes, [&](const auto& each) {
        return each.reader == this && each.range.offset == at && each.range.size != 0;
      });
      if (wish == wishes.end() && !is_held) {
        wish = std::ranges::find_if(wishes, [&](const auto& each) {
          return each.reader == this && at - each.range.offset < each.range.size;
        });
      }
      if (wish != wishes.end()) {
        if (const ByteRange passed{wish->range.offset, at - wish->range.offset}; passed.size != 0) {
          wish->range = {at, wish->range.size - passed.size};
          wish = std::next(wishes.insert(wish, {this, passed}));
        }
        return grant(wish->range, false);
      }
    }
    if (is_held) return before;
    return start(front_of({at, std::min(end, after != requests_.end() ? after->first : end) - at}),
                 false);
  }

  const std::string address_;
  const FileVersion version_;
  Requests requests_;  ///< By offset, until all of each has been read.
  std::shared_ptr<ReadAhead> ahead_;
  uint64_t wished_ = 0;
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

void ReadAhead::grant_wishes() {
  while (!wishes.empty() && (held < kMostAhead || wishes[0].range.size == 0)) {
    Wish& wish = wishes[0];
    if (wish.range.size != 0) static_cast<RemoteRanges*>(wish.reader)->grant(wish.range, true);
    if (wish.range.size == 0) wishes.pop_front();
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
