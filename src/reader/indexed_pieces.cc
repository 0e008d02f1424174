#include "reader/indexed_pieces.h"

#include <algorithm>

namespace rowcast {
namespace {

// Local files are prefetched this far ahead of the loads, in steps of at least a quarter of it.
constexpr size_t kPrefetched = size_t{16} << 20;
// The same for remote files. It exceeds what the requests in flight can hold, even once inflated.
constexpr size_t kRequested = size_t{256} << 20;
constexpr size_t kMostInflating = size_t{256} << 20;
constexpr size_t kThreadsForWindow = 16;
// A file object may pay a request for each read.
constexpr size_t kForeignRead = size_t{1} << 20;

// Records a part's groups and `has_unreadable` in the chunk, and returns its number of records.
size_t add_part(const Order& order, const BlockPart& part, Chunk& chunk) {
  chunk.has_unreadable |= part.has_unreadable != 0;
  if (!order.index().marking.groups) return part.rows;
  if (chunk.group_starts.empty()) chunk.group_starts.push_back(0);
  std::vector<uint16_t> records;
  order.list_records(part, records, &chunk.group_starts);
  return records.size();
}

// `rows` is an order of the chunk's records, or else of its groups.
void put_in_order(Chunk& chunk, PooledVector<uint32_t> rows) {
  if (chunk.group_starts.empty()) return chunk.order.swap(rows);
  const std::vector<uint32_t> starts = std::exchange(chunk.group_starts, {0});
  chunk.order.reserve(starts.back());
  for (const uint32_t group : rows) {
    for (uint32_t record = starts[group]; record < starts[group + 1]; ++record)
      chunk.order.push_back(record);
    chunk.group_starts.push_back(static_cast<uint32_t>(chunk.order.size()));
  }
}

}  // namespace

IndexedPieces::IndexedPieces(const FileSet& files, const Order& order, const WantedBatches& wanted)
    : files_(files),
      order_(order),
      wanted_(wanted),
      loader_(files, order),
      task_bytes_(files.is_foreign() ? kForeignRead : files.options().sizes.read_block) {
  const BatchBounds& bounds = order.bounds();
  end_row_ = bounds.first_row(std::min(wanted.end, bounds.batches));
  row_ = bounds.first_row(std::min(wanted.from(0), bounds.batches));
  if (row_ >= end_row_) return;
  const Window& window = order.windows()[order.window_of(row_)];
  part_ = window.parts.data() - order.parts().data();
  row_ = window.first_row;
}

bool IndexedPieces::is_wanted(uint64_t row, uint64_t count) const {
  const BatchBounds& bounds = order_.bounds();
  const uint64_t batch = wanted_.from(bounds.batch_of(row));
  return batch < std::min(wanted_.end, bounds.batches) && bounds.first_row(batch) < row + count;
}

IndexedPieces::Stretch IndexedPieces::next_stretch() {
  const std::span<const BlockPart> parts = order_.parts();
  const bool shuffles = order_.shuffles();
  while (!shuffles && row_ < end_row_ && !is_wanted(row_, parts[part_].rows))
    row_ += parts[part_++].rows;
  if (row_ >= end_row_) return {};
  Stretch stretch{.first_row = row_};
  const size_t first = part_;
  const size_t window_end =
      shuffles ? first + order_.windows()[order_.window_of(row_)].parts.size() : 0;
  const auto goes_on = [&] {
    if (shuffles) return part_ < window_end;
    if (order_.units().spans(parts[first].file) != nullptr)
      return row_ < end_row_ && order_.units().share_span(parts[first], parts[part_]);
    return row_ < end_row_ && parts[part_].file == parts[first].file &&
           stretch.bytes + parts[part_].bytes / 2 <= task_bytes_ &&
           is_wanted(row_, parts[part_].rows);
  };
  do {
    const BlockPart& part = parts[part_++];
    row_ += part.rows;
    stretch.bytes += part.bytes;
    stretch.room += loader_.room_for(part);
    stretch.has_stream |= !order_.units().seeks(part.file);
  } while (goes_on());
  stretch.parts = parts.subspan(first, part_ - first);
  stretch.rows = row_ - stretch.first_row;
  return stretch;
}

void IndexedPieces::plan_ahead(Executor& executor) {
  const size_t ahead = files_.is_remote() ? kRequested : kPrefetched;
  const auto is_short = [&] {
    // Plan at least three windows ahead, unless they are large.
    return planned_bytes_ < ahead * 3 / 4 ||
           (planned_.size() < 3 && planned_bytes_ < 4 * kPrefetched);
  };
  while (row_ < end_row_ && is_short()) {
    BlockLoader::Loads loads;
    for (size_t bytes = 0; bytes < kPrefetched / 4;) {
      const Stretch stretch = next_stretch();
      if (stretch.parts.empty()) break;
      planned_.push_back(stretch);
      planned_bytes_ += stretch.bytes;
      bytes += stretch.bytes;
      loads.push_back(stretch.parts);
    }
    if (files_.is_remote()) loader_.request(loads);
    if (files_.is_foreign() || loads.empty() || (loads.size() == 1 && loads[0].size() == 1))
      continue;
    // A failure here is ignored: the load fails too, and reports it in order.
    executor.start(prefetches_, Priority::waiting,
                   [this, loads = std::move(loads)](size_t) { loader_.prefetch(loads); });
  }
}

void IndexedPieces::start_in_order(Load& load, Executor& executor) {
  load.chunk = std::make_shared<Chunk>();
  load.chunk->bytes = load.stretch.bytes;
  const auto read = [this, &load](size_t) {
    const auto& [parts, first_row, rows, bytes, room, has_stream] = load.stretch;
    Chunk& chunk = *load.chunk;
    chunk.files = {{0, order_.index().files[parts[0].file].layout}};
    chunk.buffer = Buffer(room + kPadding);
    chunk.text = chunk.buffer.data();
    chunk.offset = parts[0].offset;
    chunk.records.reserve(rows + parts[0].records);
    chunk.end = {chunk.offset + bytes,
                 loader_.load(parts, chunk.buffer.data(), chunk.records, chunk.reports)};
    for (const BlockPart& part : parts) add_part(order_, part, chunk);
  };
  executor.start(load.tasks, load.stretch.has_stream ? Priority::chain : Priority::load, read,
                 files_.is_foreign());
}

std::shared_ptr<Chunk> IndexedPieces::chunk_for_window(size_t bytes) {
  const auto keep_memory = [spare = std::weak_ptr(spare_)](Chunk* used) {
    const std::unique_ptr<Chunk> dropped(used);
    if (const std::shared_ptr<Spare> kept = spare.lock()) {
      const std::scoped_lock lock(kept->mutex);
      std::swap(kept->buffer, used->buffer);
    }
  };
  std::shared_ptr<Chunk> chunk(new Chunk, keep_memory);
  {
    const std::scoped_lock lock(spare_->mutex);
    std::swap(spare_->buffer, chunk->buffer);
  }
  // Leave room for the next window, which may be a little larger.
  if (chunk->buffer.capacity() < bytes) chunk->buffer = Buffer(bytes + bytes / 64);
  return chunk;
}

void IndexedPieces::start_window(Load& load, Executor& executor) {
  const std::span<const BlockPart> parts = load.stretch.parts;
  load.chunk = chunk_for_window(load.stretch.room + parts.size() * kPadding);
  Chunk& chunk = *load.chunk;
  chunk.bytes = load.stretch.bytes;
  struct Task {
    std::span<const BlockPart> parts;
    size_t offset = 0;
    size_t row = 0;
    size_t bytes = 0;
  };
  // Each task frames what it has just read, while that is in its cache. A file that cannot seek
  // gets a single task.
  std::vector<Task> tasks;
  size_t offset = 0;
  size_t row = 0;
  bool was_stream = false;
  for (const BlockPart& part : parts) {
    const std::shared_ptr<const FileLayout>& layout = order_.index().files[part.file].layout;
    const bool starts_file = chunk.files.empty() || chunk.files.back().file != layout;
    if (starts_file) chunk.files.push_back({row, layout});
    chunk.has_one_plan &= layout->shared_plan == chunk.files[0].file->shared_plan;
    const bool seeks = order_.units().seeks(part.file);
    const bool is_full =
        tasks.empty() || (tasks.back().bytes >= task_bytes_ &&
                          !order_.units().share_span(tasks.back().parts.back(), part));
    if (seeks ? is_full || was_stream : starts_file) {
      offset += tasks.empty() ? 0 : kPadding;
      tasks.push_back({{&part, 0}, offset, row});
    }
    was_stream = !seeks;
    tasks.back().parts = {tasks.back().parts.data(), &part + 1};
    tasks.back().bytes += part.bytes;
    offset += loader_.room_for(part);
    row += add_part(order_, part, chunk);
  }
  chunk.records.resize(row);
  const size_t window = order_.window_of(load.stretch.first_row);
  executor.start(load.tasks, Priority::load,
                 [this, &chunk, window](size_t) { put_in_order(chunk, order_.row_order(window)); });
  for (const Task& task : tasks) {
    const auto read = [this, &load, &chunk, task](size_t) {
      size_t rows = 0;
      for (const BlockPart& part : task.parts) rows += part.records;
      Records records;
      records.reserve(rows);
      loader_.load(task.parts, chunk.buffer.data() + task.offset, records, chunk.reports);
      std::ranges::copy(records.text, &chunk.records.text[task.row]);
      std::ranges::copy(records.lines, &chunk.records.lines[task.row]);
      load.empty_rows += records.empty_rows.size();
    };
    // If remote reads queued behind decoding, requests would stall until the previous window was
    // used up.
    const uint32_t file = task.parts[0].file;
    const bool mostly_waits = executor.has_workers() && files_.inputs()[file]->is_remote() &&
                              order_.index().files[file].layout->seekable &&
                              !order_.index().marking.packs;
    executor.start(load.tasks,
                   mostly_waits                 ? Priority::waiting
                   : order_.units().seeks(file) ? Priority::load
                                                : Priority::chain,
                   read, files_.is_foreign());
  }
}

void IndexedPieces::load_ahead(Executor& executor) {
  const size_t most_bytes =
      executor.has_workers() ? 2 * executor.threads() * files_.options().sizes.read_block : 0;
  // A span may exceed `most_bytes`, so also allow a load for each thread. A window keeps several
  // threads busy, so fewer windows are needed.
  const size_t threads_for_each = order_.shuffles() ? kThreadsForWindow : 1;
  const size_t most_loads = executor.has_workers() ? executor.threads() / threads_for_each + 1 : 1;
  while (loads_.empty() || loading_bytes_ < most_bytes ||
         (loads_.size() < most_loads && loading_bytes_ < kMostInflating)) {
    plan_ahead(executor);
    if (planned_.empty()) return;
    const auto holds_up = [](const Load& load) {
      return load.stretch.has_stream && (!load.tasks.done() || load.tasks.failed());
    };
    if (planned_[0].has_stream && std::ranges::any_of(loads_, holds_up)) return;
    Load& load = loads_.emplace_back();
    load.stretch = planned_[0];
    planned_.pop_front();
    planned_bytes_ -= load.stretch.bytes;
    // Tiny files cost more than their bytes.
    loading_bytes_ += std::max(load.stretch.bytes, files_.options().sizes.read_block / 8);
    order_.shuffles() ? start_window(load, executor) : start_in_order(load, executor);
  }
}

std::optional<Piece> IndexedPieces::take(Executor& executor) {
  if (loads_.empty() || !loads_[0].tasks.done()) {
    load_ahead(executor);
    return std::nullopt;
  }
  Load& load = loads_[0];
  load.tasks.rethrow();
  Piece piece = Piece::whole(std::move(load.chunk), load.stretch.first_row);
  piece.empty_rows += load.empty_rows;
  loading_bytes_ -= std::max(load.stretch.bytes, files_.options().sizes.read_block / 8);
  loads_.pop_front();
  return piece;
}

}  // namespace rowcast
