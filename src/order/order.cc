#include "order/order.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/text.h"

namespace rowcast {
namespace {

// Files that cannot seek are read this many at a time.
constexpr size_t kMixedFiles = 8;
// What a row costs in a window beyond its text, so that short rows stay bounded too.
constexpr uint64_t kRowOverhead = 32;

// Interleaves files that cannot seek, each in its own order, with each other and with the rest.
std::vector<BlockPart> mix(std::vector<BlockPart> parts, const Index& index, Random& random) {
  const auto seekable = [&](const BlockPart& part) {
    return index.files[part.file].layout->seekable;
  };
  const auto streams = std::stable_partition(parts.begin(), parts.end(), seekable);
  if (streams == parts.end()) return parts;
  std::span<const BlockPart> loose(parts.begin(), streams);
  std::span<const BlockPart> unopened(streams, parts.end());
  std::vector<std::span<const BlockPart>> open;
  std::vector<BlockPart> mixed;
  while (mixed.size() < parts.size()) {
    std::erase_if(open, [](const auto& file) { return file.empty(); });
    while (open.size() < kMixedFiles && !unopened.empty()) {
      const uint32_t file = unopened[0].file;
      const size_t count =
          std::ranges::find_if(unopened, [&](const BlockPart& p) { return p.file != file; }) -
          unopened.begin();
      open.push_back(unopened.first(count));
      unopened = unopened.subspan(count);
    }
    // In proportion to what is left, so that all run out together.
    std::span<const BlockPart>* from = &loose;
    if (random.below(parts.size() - mixed.size()) >= loose.size()) {
      uint64_t draw = random.below(parts.size() - mixed.size() - loose.size() - unopened.size());
      for (from = open.data(); draw >= from->size(); ++from) draw -= from->size();
    }
    mixed.push_back(from->front());
    *from = from->subspan(1);
  }
  return mixed;
}

}  // namespace

uint64_t count_batches(uint64_t rows, const ReadOptions& options) {
  const uint64_t world = options.shard.value_or(Shard()).world;
  if (world > 1 && rows < world) {
    throw std::invalid_argument(concat("cannot share ", counted(rows, "row"), " among ", world,
                                       " ranks: there are fewer rows than ranks"));
  }
  if (options.drop_remainder) return rows / world / options.batch_size;
  return ((rows + world - 1) / world + options.batch_size - 1) / options.batch_size;
}

Order::Order(std::shared_ptr<const Index> index, const ReadOptions& options, uint64_t epoch,
             const Sizes& sizes)
    : index_(std::move(index)),
      shuffles_(options.shuffle),
      seed_(options.seed),
      epoch_(epoch),
      rank_(options.shard.value_or(Shard()).rank) {
  const uint64_t world = options.shard.value_or(Shard()).world;
  const uint64_t begin = share_start(index_->rows, rank_, world);
  const uint64_t end = share_start(index_->rows, rank_ + uint64_t{1}, world);
  bounds_ = {options.batch_size, end - begin, count_batches(index_->rows, options),
             options.batch_size > 1 && !options.drop_remainder};
  if (shuffles_) {
    Random random{seed_, epoch};
    const uint64_t unit = sizes.shuffle_block > sizes.index_block ? sizes.shuffle_block : 0;
    parts_ = share_shuffled(*index_, unit, begin, end, random);
    parts_ = mix(std::move(parts_), *index_, random);
  } else {
    parts_ = share_in_order(*index_, begin, end);
  }
  cut_windows(shuffles_ ? sizes.window : sizes.read_block);
}

void Order::cut_windows(size_t target) {
  for (const BlockPart& part : parts_) bytes_ += part.bytes;
  // Windows of one size, so that the last is as well mixed as the rest.
  const uint64_t total = bytes_ + bounds_.rows * kRowOverhead;
  const uint64_t even = total / (total / target + 1) + 1;
  Window window;
  uint64_t weight = 0;
  for (auto first = parts_.begin(), part = first; part != parts_.end();) {
    weight += part->bytes + part->rows * kRowOverhead;
    window.rows += part->rows;
    if (++part != parts_.end() && weight < even) continue;
    std::sort(first, part, [](const BlockPart& a, const BlockPart& b) {
      return a.file != b.file ? a.file < b.file : a.offset < b.offset;
    });
    window.parts = {std::exchange(first, part), part};
    windows_.push_back(window);
    window = {.first_row = window.first_row + window.rows};
    weight %= even;
  }
}

size_t Order::window_of(uint64_t row) const {
  return std::ranges::upper_bound(windows_, row, {}, &Window::first_row) - windows_.begin() - 1;
}

PooledVector<uint32_t> Order::row_order(size_t window) const {
  PooledVector<uint32_t> order(windows_[window].rows);
  std::iota(order.begin(), order.end(), 0);
  Random{seed_, epoch_, rank_, window}.shuffle(std::span(order));
  return order;
}

}  // namespace rowcast
