// Batches in the order of an epoch, cut from windows of blocks.
#include <algorithm>
#include <cstring>
#include <future>
#include <map>

#include "base/threads.h"
#include "order/order.h"
#include "reader/batcher.h"

namespace rowcast {
namespace {

// Reads and frames windows. Each call must ask for a later one than the last.
class WindowLoader {
 public:
  WindowLoader(const FileSet& file_set, const Index& index, const Order& order)
      : file_set_(file_set), index_(index), order_(order), last_window_(index.files.size()) {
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
    in_file_order_.clear();
    in_file_order_.swap(chunk->records.text);
    chunk->records.reserve(window.rows);
    // Archives inflate side by side. Other blocks are framed as they are read, while in cache.
    std::vector<const Share*> archives;
    for (const Share& share : shares) {
      if (!index_.layouts[share.parts[0].file]->seekable) archives.push_back(&share);
    }
    parallel_for(archives.size(), file_set_.reading_threads(), [&](size_t i) {
      char* to = text + archives[i]->start;
      for (const BlockPart& part : archives[i]->parts) to += read_block(part, *archives[i], to);
    });
    for (uint32_t slot = 0; slot < shares.size(); ++slot) {
      const Share& share = shares[slot];
      const bool seekable = chunk->files[slot]->seekable;
      char* at = text + share.start;
      for (const BlockPart& part : share.parts) {
        if (seekable) read_block(part, share, at);
        at += frame_block(part, at, chunk->records);
      }
      if (seekable && shares.size() > kMostKeptOpen) share.open->source.reset();
      if (shares.size() > 1) chunk->file_of.resize(chunk->records.size(), slot);
    }
    std::erase_if(open_, [&](const auto& entry) {
      const bool reopens = index_.layouts[entry.first]->seekable && open_.size() > kMostKeptOpen;
      return reopens || last_window_[entry.first] <= number;
    });
    chunk->order = order_.row_order(number);
    if (!chunk->order.empty()) {
      in_file_order_.swap(chunk->records.text);
      chunk->records.text.resize(window.rows);
      std::ranges::transform(chunk->order, chunk->records.text.begin(),
                             [&](uint32_t record) { return in_file_order_[record]; });
    }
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

  [[nodiscard]] size_t bytes_of(const BlockPart& part) const {
    return index_.files[part.file].bytes_of(part.block);
  }

  // Both return the block's size.
  size_t read_block(const BlockPart& part, const Share& share, char* to) const {
    const FileLayout& layout = *index_.layouts[part.file];
    const FileBlocks& file = index_.files[part.file];
    const uint64_t start = file.blocks[part.block].offset;
    const size_t size = bytes_of(part);
    auto& [source, offset] = *share.open;
    if (!source) source = file_set_.reopen(layout, offset = 0);
    if (layout.seekable) source->check_reads(&part == &share.parts.back());
    const bool arrived = layout.seekable ? source->seek(start) : source->discard(start - offset);
    if (!arrived || source->read_fully(to, size) != size) throw_changed(layout.name);
    offset = start + size;
    if (!layout.seekable && offset == file.end) {
      // An archive's checksum is verified only on reading past its last byte.
      if (source->discard(1)) throw_changed(layout.name);
      source.reset();
    }
    return size;
  }

  size_t frame_block(const BlockPart& part, const char* text, Records& records) const {
    const FileLayout& layout = *index_.layouts[part.file];
    const Block& block = index_.files[part.file].blocks[part.block];
    Framing framing = layout.framing;
    // The index counted which blank lines are rows.
    const bool may_end_blank = framing.blanks == Blanks::drop_trailing;
    if (may_end_blank) framing.blanks = Blanks::keep;
    const size_t known = records.size();
    const uint64_t empty_rows = records.empty_rows;
    uint64_t line = block.line;
    frame({text, bytes_of(part)}, true, framing, line, records);
    const size_t found = records.size() - known;
    if (may_end_blank ? found < block.rows : found != block.rows) throw_changed(layout.name);
    if (part.skip != 0) {
      const auto first = static_cast<ptrdiff_t>(known);
      records.text.erase(records.text.begin() + first, records.text.begin() + first + part.skip);
      records.lines.erase(records.lines.begin() + first, records.lines.begin() + first + part.skip);
      records.empty_rows = empty_rows;  // The rank that has the block's start reports them.
    }
    records.resize(known + part.rows);
    return bytes_of(part);
  }

  const FileSet& file_set_;
  const Index& index_;
  const Order& order_;
  std::vector<size_t> last_window_;
  std::map<uint32_t, OpenText> open_;
  std::vector<std::string_view> in_file_order_;  ///< Kept for its memory.
};

class IndexedBatcher : public Batcher {
 public:
  IndexedBatcher(FileSet& file_set, std::shared_ptr<const Index> index, const ReadOptions& options,
                 uint64_t epoch)
      : index_(std::move(index)),
        order_(*index_, options, epoch, file_set.options().sizes),
        loader_(file_set, *index_, order_),
        loads_ahead_(options.shuffle && file_set.reading_threads() > 1) {
    file_set.options().progress->done = 0;
    if (std::ranges::all_of(index_->layouts, &FileLayout::seekable))
      file_set.options().progress->total = order_.bytes();
  }

  Rows rows_of(uint64_t batch) override {
    Rows rows;
    if (batch >= order_.batches()) return rows;
    const uint64_t end = order_.first_row(batch + 1);
    rows.ends.push_back({end - order_.first_row(batch), {batch + 1}});
    for (uint64_t row = order_.first_row(batch); row < end;) {
      const size_t number = order_.window_of(row);
      const Window& window = order_.windows()[number];
      if (!chunk_ || number != number_) move_to(number);
      if (row == window.first_row) rows.empty_rows += chunk_->records.empty_rows;
      const size_t count = std::min(end, window.first_row + window.rows) - row;
      rows.pieces.push_back({chunk_, row - window.first_row, count});
      row += count;
    }
    return rows;
  }

  void extend(Rows& rows, size_t most) override {
    if (rows.pieces.empty()) return;
    Piece& piece = rows.pieces.back();
    uint64_t batch = rows.ends.back().after.batch;
    for (; most != 0 && batch < order_.batches(); --most, ++batch) {
      const size_t count = order_.first_row(batch + 1) - order_.first_row(batch);
      if (piece.first + piece.count + count > chunk_->records.size()) return;
      piece.count += count;
      rows.ends.push_back({rows.count() + count, {batch + 1}});
    }
  }

 private:
  void move_to(size_t number) {
    chunk_ = nullptr;
    if (ahead_.valid()) {
      while (ahead_.wait_for(InterruptCheck::kInterval) != std::future_status::ready)
        InterruptCheck::check();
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

std::unique_ptr<Batcher> indexed_batcher(FileSet& file_set, std::shared_ptr<const Index> index,
                                         const ReadOptions& options, uint64_t epoch) {
  return std::make_unique<IndexedBatcher>(file_set, std::move(index), options, epoch);
}

}  // namespace rowcast
