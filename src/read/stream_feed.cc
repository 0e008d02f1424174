// Batches in file order, cut from the stream of chunks as it comes.
#include <algorithm>

#include "read/feed.h"

namespace rowcast {
namespace {

constexpr size_t kInflatedAhead = size_t{48} << 20;

class StreamFeed : public Feed {
 public:
  StreamFeed(Corpus& corpus, Stamps stamps, const ReadOptions& options, Position start)
      : stream_(corpus, std::move(stamps), start.stream, kInflatedAhead),
        options_(options),
        position_(start) {}

  Rows rows_of(uint64_t batch) override {
    Rows rows = next();
    while (rows.is_batch && position_.batch <= batch) rows = next();
    return rows;
  }

 private:
  Rows next() {
    Rows rows;
    while (rows.count < options_.batch_size) {
      if (!chunk_ || used_ == chunk_->records.size()) {
        chunk_ = nullptr;  // Its buffer is the best one to read into next.
        chunk_ = stream_.next();
        used_ = 0;
        if (!chunk_) break;
        rows.empty_rows += chunk_->records.empty_rows;
      }
      const size_t count =
          std::min(options_.batch_size - rows.count, chunk_->records.size() - used_);
      if (count != 0) rows.pieces.push_back({chunk_, used_, count});
      used_ += count;
      rows.count += count;
      position_.stream = {chunk_->files[0]->index, chunk_->position_of(used_)};
    }
    rows.is_batch = rows.count >= (options_.drop_remainder ? options_.batch_size : 1);
    if (rows.is_batch) ++position_.batch;
    rows.after = position_;
    return rows;
  }

  ChunkStream stream_;
  ReadOptions options_;
  Position position_;
  std::shared_ptr<const Chunk> chunk_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<Feed> stream_feed(Corpus& corpus, Stamps stamps, const ReadOptions& options,
                                  Position start) {
  return std::make_unique<StreamFeed>(corpus, std::move(stamps), options, start);
}

}  // namespace rowcast
