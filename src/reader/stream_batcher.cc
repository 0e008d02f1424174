// Batches in file order, cut from the stream of chunks as it comes.
#include <algorithm>

#include "reader/batcher.h"

namespace rowcast {
namespace {

constexpr size_t kInflatedAhead = size_t{48} << 20;

class StreamBatcher : public Batcher {
 public:
  StreamBatcher(FileSet& file_set, FileVersions versions, const ReadOptions& options,
                Position start)
      : stream_(file_set, std::move(versions), start.stream, kInflatedAhead),
        options_(options),
        position_(start) {}

  Rows rows_of(uint64_t batch) override {
    Rows rows = next();
    while (!rows.ends.empty() && position_.batch <= batch) rows = next();
    return rows;
  }

  void extend(Rows& rows, size_t most) override {
    if (!chunk_) return;
    const size_t size = options_.batch_size;
    const size_t count = std::min(most, (chunk_->records.size() - used_) / size);
    rows.pieces.back().count += count * size;
    rows.ends.reserve(rows.ends.size() + count);
    for (size_t i = 0; i < count; ++i) {
      ++position_.batch;
      position_.stream.text = chunk_->position_of(used_ += size);
      rows.ends.push_back({rows.count() + size, position_});
    }
  }

 private:
  Rows next() {
    Rows rows;
    size_t total = 0;
    while (total < options_.batch_size) {
      if (!chunk_ || used_ == chunk_->records.size()) {
        chunk_ = nullptr;  // Its buffer is the best one to read into next.
        chunk_ = stream_.next();
        used_ = 0;
        if (!chunk_) break;
        rows.empty_rows += chunk_->records.empty_rows;
      }
      const size_t count = std::min(options_.batch_size - total, chunk_->records.size() - used_);
      if (count != 0) rows.pieces.push_back({chunk_, used_, count});
      used_ += count;
      total += count;
      position_.stream = {chunk_->files[0]->index, chunk_->position_of(used_)};
    }
    if (total >= (options_.drop_remainder ? options_.batch_size : 1)) {
      ++position_.batch;
      rows.ends.push_back({total, position_});
    }
    return rows;
  }

  ChunkStream stream_;
  ReadOptions options_;
  Position position_;
  std::shared_ptr<const Chunk> chunk_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<Batcher> stream_batcher(FileSet& file_set, FileVersions versions,
                                        const ReadOptions& options, Position start) {
  return std::make_unique<StreamBatcher>(file_set, std::move(versions), options, start);
}

}  // namespace rowcast
