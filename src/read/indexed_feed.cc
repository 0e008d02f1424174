// Batches in the order of an epoch, cut from windows of blocks.
#include <algorithm>
#include <cstring>
#include <future>
#include <map>

#include "read/feed.h"
#include "read/order/order.h"
#include "read/threads.h"

namespace rowcast {
namespace {

// Reads and frames windows. Each call must ask for a later one than the last.
class WindowLoader {
 public:
  WindowLoader(const Corpus& corpus, const Index& index, const Order& order)
      : corpus_(corpus), index_(index), order_(order), last_window_(index.files.size()) {
    for (size_t number = 0; number < order.windows().size(); ++number) {
      for (const BlockPart& part : order.windows()[number].parts) last_window_[part.file] = number;
    }
  }

  std::shared_ptr<const Chunk> load(size_t number) {
    const Window& window = order_.windows()[number];
    auto chunk = std::make_shared<Chunk>();
    std::vector<Share> shares;
    for (const BlockPart& part : window.parts) {
      if (shares.empty() || shares.back().parts[0].file != part.file) {
        shares.push_back({{&part, 0}, chunk->bytes, &open_[part.file]});
        chunk->files.push_back(index_.layouts[part.file]);
      }
      shares.back().parts = {shares.back().parts.data(), &part + 1};
      chunk->bytes += bytes_of(part);
    }
    chunk->text = Buffer(chunk->bytes + kPadding);
    char* text = chunk->text.data();
    std::memset(text + chunk->bytes, 0, kPadding);
    const bool inflates = std::ranges::any_of(chunk->files, &FileLayout::compressed);
    parallel_for(shares.size(), inflates ? corpus_.reading_threads() : 1, [&](size_t i) {
      read_share(shares[i], text, shares.size() > kMostKeptOpen);
    });
    std::erase_if(open_, [&](const auto& entry) {
      const bool reopens = index_.layouts[entry.first]->seekable && open_.size() > kMostKeptOpen;
      return reopens || last_window_[entry.first] <= number;
    });

    chunk->records.text.reserve(window.rows);
    chunk->records.lines.reserve(window.rows);
    for (uint32_t slot = 0; slot < shares.size(); ++slot) {
      frame_share(shares[slot], text, chunk->records);
      if (shares.size() > 1) chunk->file_of.resize(chunk->records.size(), slot);
    }
    chunk->order = order_.row_order(number);
    return chunk;
  }

 private:
  static constexpr size_t kMostKeptOpen = 16;

  struct OpenText {
    std::unique_ptr<Source> source;
    uint64_t offset = 0;
  };

  // One file's blocks in a window.
  struct Share {
    std::span<const BlockPart> parts;
    size_t start;
    OpenText* open;
  };

  [[nodiscard]] size_t bytes_of(const BlockPart& part) const { return index_.files[part.file].bytes_of(part.block); }

  void read_share(const Share& share, char* text, bool crowded) const {
    const FileLayout& layout = *index_.layouts[share.parts[0].file];
    const FileBlocks& file = index_.files[layout.index];
    auto& [source, offset] = *share.open;
    char* to = text + share.start;
    for (size_t i = 0; i < share.parts.size();) {
      const uint64_t start = file.blocks[share.parts[i].block].offset;
      size_t size = 0;
      for (; i < share.parts.size() && file.blocks[share.parts[i].block].offset == start + size; ++i) {
        size += bytes_of(share.parts[i]);
      }
      if (!source) source = corpus_.reopen(layout, offset = 0);
      if (!(layout.seekable ? source->seek(start) : source->discard(start - offset)) ||
          source->read_fully(to, size) != size) {
        throw_changed(layout.name);
      }
      offset = start + size;
      to += size;
    }
    if (!layout.seekable && offset == file.end) {
      // An archive's checksum is verified only on reading past its last byte.
      if (source->discard(1)) throw_changed(layout.name);
      source.reset();
    }
    if (crowded && layout.seekable) source.reset();
  }

  void frame_share(const Share& share, const char* text, Records& records) const {
    const FileLayout& layout = *index_.layouts[share.parts[0].file];
    Framing framing = layout.framing;
    // The index counted which blank lines are rows.
    const bool may_end_blank = framing.blanks == Blanks::drop_trailing;
    if (may_end_blank) framing.blanks = Blanks::keep;
    text += share.start;
    for (const BlockPart& part : share.parts) {
      const Block& block = index_.files[part.file].blocks[part.block];
      const size_t known = records.size();
      const uint64_t empty_rows = records.empty_rows;
      uint64_t line = block.line;
      text += frame({text, bytes_of(part)}, true, framing, line, records);
      const size_t found = records.size() - known;
      if (may_end_blank ? found < block.rows : found != block.rows) throw_changed(layout.name);
      if (part.skip != 0) {
        const auto first = static_cast<ptrdiff_t>(known);
        records.text.erase(records.text.begin() + first, records.text.begin() + first + part.skip);
        records.lines.erase(records.lines.begin() + first, records.lines.begin() + first + part.skip);
        records.empty_rows = empty_rows;  // The rank that has the block's start reports them.
      }
      records.resize(known + part.rows);
    }
  }

  const Corpus& corpus_;
  const Index& index_;
  const Order& order_;
  std::vector<size_t> last_window_;
  std::map<uint32_t, OpenText> open_;
};

class IndexedFeed : public Feed {
 public:
  IndexedFeed(Corpus& corpus, std::shared_ptr<const Index> index, const ReadOptions& options, uint64_t epoch)
      : index_(std::move(index)),
        order_(*index_, options, epoch, corpus.options().sizes),
        loader_(corpus, *index_, order_),
        loads_ahead_(options.shuffle && corpus.reading_threads() > 1) {
    corpus.options().progress->done = 0;
    if (std::ranges::all_of(index_->layouts, &FileLayout::seekable)) corpus.options().progress->total = order_.bytes();
  }

  Rows rows_of(uint64_t batch) override {
    Rows rows{.is_batch = batch < order_.batches(), .after = {std::min(batch + 1, order_.batches())}};
    if (!rows.is_batch) return rows;
    const uint64_t end = order_.first_row(batch + 1);
    for (uint64_t row = order_.first_row(batch); row < end;) {
      const size_t number = order_.window_of(row);
      const Window& window = order_.windows()[number];
      if (!chunk_ || number != number_) move_to(number);
      if (row == window.first_row) rows.empty_rows += chunk_->records.empty_rows;
      const size_t count = std::min(end, window.first_row + window.rows) - row;
      rows.pieces.push_back({chunk_, row - window.first_row, count});
      rows.count += count;
      row += count;
    }
    return rows;
  }

 private:
  void move_to(size_t number) {
    chunk_ = nullptr;
    if (ahead_.valid()) {
      while (ahead_.wait_for(Watch::kInterval) != std::future_status::ready) Watch::check();
      chunk_ = ahead_.get();
    }
    if (!chunk_ || number != number_ + 1) chunk_ = loader_.load(number);
    number_ = number;
    if (!loads_ahead_ || number + 1 == order_.windows().size()) return;
    auto task = std::make_shared<std::packaged_task<std::shared_ptr<const Chunk>()>>(
        [this, number] { return loader_.load(number + 1); });
    ahead_ = task->get_future();
    worker_.emplace([task] { std::exchange(*task, {})(); });
  }

  std::shared_ptr<const Index> index_;
  Order order_;
  WindowLoader loader_;
  bool loads_ahead_;
  std::shared_ptr<const Chunk> chunk_;
  size_t number_ = 0;
  std::future<std::shared_ptr<const Chunk>> ahead_;
  std::optional<Worker> worker_;
};

}  // namespace

std::unique_ptr<Feed> indexed_feed(Corpus& corpus, std::shared_ptr<const Index> index,
                                   const ReadOptions& options, uint64_t epoch) {
  return std::make_unique<IndexedFeed>(corpus, std::move(index), options, epoch);
}

}  // namespace rowcast
