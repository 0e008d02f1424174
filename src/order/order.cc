#include "order/order.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/text.h"

namespace rowcast {
namespace {

// Files that cannot seek are read this many at a time.
constexpr size_t kMixedFiles = 8;
constexpr size_t kStrata = 64;
// What a row costs in a window beyond its text, so that short rows stay bounded too.
constexpr uint64_t kRowOverhead = 32;

// SplitMix64. The standard library's shuffles and distributions differ between implementations.
class Random {
 public:
  Random(std::initializer_list<uint64_t> seeds) {
    for (const uint64_t seed : seeds) state_ = next() ^ seed;
  }

  uint64_t below(uint64_t limit) {
    return static_cast<uint64_t>(__uint128_t{next()} * limit >> 64);
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t next() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }

  uint64_t state_ = 0;
};

uint64_t share_start(uint64_t rows, uint64_t rank, uint64_t world) {
  return static_cast<uint64_t>(__uint128_t{rows} * rank / world);
}

// A permutation in rounds, each with one item from every stratum of the list. A plain one would now
// and then give a window far more than its share of one end of a sorted file.
template <class T>
std::vector<T> dealt(std::vector<T> items, Random& random) {
  const auto stratum = [&](size_t number) {
    const size_t begin = share_start(items.size(), number, kStrata);
    return std::span(items).subspan(begin, share_start(items.size(), number + 1, kStrata) - begin);
  };
  for (size_t number = 0; number < kStrata; ++number) random.shuffle(stratum(number));
  std::vector<T> result;
  for (size_t round = 0; result.size() < items.size(); ++round) {
    const size_t start = result.size();
    for (size_t number = 0; number < kStrata; ++number) {
      if (round < stratum(number).size()) result.push_back(stratum(number)[round]);
    }
    random.shuffle(std::span(result).subspan(start));
  }
  return result;
}

// The blocks that hold rows [begin, end), once the blocks of files that can seek, and the other
// files as wholes, are shuffled.
std::vector<BlockPart> share_of(const Index& index, uint64_t begin, uint64_t end, Random* random) {
  struct Unit {
    uint32_t file, first, count;
  };
  std::vector<Unit> units;
  for (uint32_t file = 0; file < index.files.size(); ++file) {
    const auto count = static_cast<uint32_t>(index.files[file].blocks.size());
    const uint32_t step = random != nullptr && index.layouts[file]->seekable ? 1 : count;
    for (uint32_t first = 0; first < count; first += step) units.push_back({file, first, step});
  }
  if (random != nullptr) units = dealt(std::move(units), *random);
  std::vector<BlockPart> parts;
  uint64_t row = 0;
  for (const auto& [file, first, count] : units) {
    for (uint32_t block = first; block < first + count; ++block) {
      const uint64_t start = row;
      row += index.files[file].blocks[block].rows;
      const uint64_t from = std::max(start, begin);
      const uint64_t to = std::min(row, end);
      if (from < to)
        parts.push_back(
            {file, block, static_cast<uint16_t>(from - start), static_cast<uint16_t>(to - from)});
    }
  }
  return parts;
}

// Interleaves files that cannot seek, each in its own order, with each other and with the rest.
std::vector<BlockPart> mix(std::vector<BlockPart> parts, const Index& index, Random& random) {
  const auto seekable = [&](const BlockPart& part) { return index.layouts[part.file]->seekable; };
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

Order::Order(const Index& index, const ReadOptions& options, uint64_t epoch, const Sizes& sizes)
    : options_(options), epoch_(epoch), batches_(count_batches(index.rows, options)) {
  const auto [rank, world] = options.shard.value_or(Shard());
  const uint64_t begin = share_start(index.rows, rank, world);
  rows_ = share_start(index.rows, rank + uint64_t{1}, world) - begin;
  Random random{options.seed, epoch};
  parts_ = share_of(index, begin, begin + rows_, options.shuffle ? &random : nullptr);
  if (options.shuffle) parts_ = mix(std::move(parts_), index, random);
  cut_windows(index, options.shuffle ? sizes.window : sizes.read_block);
}

void Order::cut_windows(const Index& index, size_t target) {
  const auto bytes_of = [&](const BlockPart& part) {
    return index.files[part.file].bytes_of(part.block);
  };
  for (const BlockPart& part : parts_) bytes_ += bytes_of(part);
  // Windows of one size, so that the last is as well mixed as the rest.
  const uint64_t total = bytes_ + rows_ * kRowOverhead;
  const uint64_t even = total / (total / target + 1) + 1;
  Window window;
  uint64_t weight = 0;
  for (auto first = parts_.begin(), part = first; part != parts_.end();) {
    weight += bytes_of(*part) + part->rows * kRowOverhead;
    window.rows += part->rows;
    if (++part != parts_.end() && weight < even) continue;
    std::sort(first, part, [](const BlockPart& a, const BlockPart& b) {
      return std::tie(a.file, a.block) < std::tie(b.file, b.block);
    });
    window.parts = {std::exchange(first, part), part};
    windows_.push_back(window);
    window = {.first_row = window.first_row + window.rows};
    weight %= even;
  }
}

uint64_t Order::first_row(uint64_t batch) const {
  const uint64_t usual = batch * options_.batch_size;
  // A rank with a row fewer holds one back from its last full batch, so that no batch is empty.
  const bool holds_back = options_.batch_size > 1 && !options_.drop_remainder;
  return std::min(usual, holds_back ? rows_ - (batches_ - batch) : rows_);
}

size_t Order::window_of(uint64_t row) const {
  return std::ranges::upper_bound(windows_, row, {}, &Window::first_row) - windows_.begin() - 1;
}

std::vector<uint32_t> Order::row_order(size_t window) const {
  std::vector<uint32_t> order(options_.shuffle ? windows_[window].rows : 0);
  std::iota(order.begin(), order.end(), 0);
  Random{options_.seed, epoch_, options_.shard.value_or(Shard()).rank, window}.shuffle(
      std::span(order));
  return order;
}

}  // namespace rowcast
