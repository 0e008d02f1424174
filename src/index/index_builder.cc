// Loads the index of a set of files, and builds what is missing together with other processes.
//
// Segments are scanned in any order, by any process, and saved at once as parts. When every chain
// is whole, one process merges the parts into one file.
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "base/executor.h"
#include "base/interrupts.h"
#include "base/text.h"
#include "index/chains.h"
#include "index/file_keys.h"
#include "index/packed_counts.h"
#include "index/remote_index.h"
#include "index/scan_request.h"
#include "io/extent.h"
#include "io/stores.h"

namespace rowcast {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Bounds the number of part files, all of which every rank must read.
constexpr uint64_t kMostTasks = 1024;
constexpr uint64_t kSegmentsInRequest = 16;
constexpr size_t kMergeTask = 0;
// A suspended process keeps its claims. After this long with no progress, others do its work.
constexpr auto kLongestWait = 20s;
constexpr auto kSilentWait = 4s;
constexpr uint64_t kLargestInMemory = uint64_t{16} << 20;
constexpr size_t kMostKeptOpen = 32;
constexpr int kMostAttempts = 3;

using Gap = Chains::Gap;

class IndexBuilder {
 public:
  IndexBuilder(FileSet& files, Index& index, const IndexOptions& options)
      : files_(files),
        index_(index),
        options_(options),
        segment_size_(segment_size(files.options().sizes)),
        catalog_(index.files, options.serves_copies) {}

  bool build() {
    look_at_files();
    choose_folders();
    if (is_url(options_.folder) && is_lasting_) return build_with_bucket();
    // Usually the same files were indexed before, so try their own index before listing the folder.
    if (!index_.folders.empty() &&
        is_all_in(std::array{open_stored(plain_name_),
                             merged_name_ != plain_name_ ? open_stored(merged_name_) : nullptr}))
      return true;
    if (!options_.folder.empty() && !index_.folders.empty()) add_content_keys(files_, index_.files);
    return complete();
  }

 private:
  [[nodiscard]] std::shared_ptr<IndexFile> open_stored(const std::string& name) const {
    return IndexFile::open(index_.folders[0].path_of(name));
  }

  // Updates `chains_` from the catalog. Returns false if an index file turns out to be damaged.
  bool follow() {
    chains_ = follow_chains(files_, catalog_, index_);
    if (!chains_.gaps.empty() || !files_.options().rows.choice.pack) return true;
    try {
      follow_packs(files_, catalog_, options_.sources, index_, chains_);
    } catch (const IndexDamaged& damage) {
      catalog_.distrust(damage.path);
      return false;
    }
    if (!chains_.gaps.empty() && !std::exchange(counts_packs_, true))
      files_.options().progress->done = 0;
    return true;
  }

  bool is_all_in(std::span<const std::shared_ptr<IndexFile>> stored) {
    catalog_.read_files(stored);
    return follow() && chains_.gaps.empty() && check_payloads();
  }

  // A bucket has no locks, so only the processes of a node divide the work, through its cache.
  bool build_with_bucket() {
    add_content_keys(files_, index_.files);
    const auto cache = IndexFolder::user_cache();
    if (is_all_in(copy_remote_index(options_.folder, index_.files, cache))) return true;
    if (!complete()) return false;
    if (!options_.scans || (has_begun_ && merges_ == 0 && !options_.must_store)) return true;
    const std::string name = concat(getpid(), '-', merged_name_, ".upload");
    const std::vector<EntryRef> entries = distinct_entries([](const IndexFile&) { return true; });
    if (!cache || !cache->prepare() ||
        !cache->publish(name, [&](std::ostream& out) { write(entries, out); })) {
      stop_storing();
      return true;
    }
    const std::string path = cache->path_of(name);
    const std::unique_ptr<const char, int (*)(const char*)> removed(path.c_str(), unlink);
    try {
      upload(path, address_in(options_.folder, merged_name_));
    } catch (const FileError& error) {
      if (options_.must_store) throw;
      files_.warn(concat("the index is kept only on this machine: ", printable(error.what())));
    }
    return true;
  }

  // Scans and merges until the index is whole. Returns false if it must scan and may not.
  bool complete() {
    for (auto last_progress = Clock::now();;) {
      InterruptCheck::check();
      if (claims_ && claims_->refresh()) last_progress = Clock::now();
      catalog_.read(index_.folders);
      if (!follow()) continue;
      const std::vector<Gap>& gaps = chains_.gaps;
      if (gaps.empty() && !has_parts_to_merge()) {
        if (check_payloads()) return true;
      } else if (!options_.scans) {
        return false;
      } else if (!std::exchange(has_begun_, true)) {
        begin_work();
      } else if (const bool force = Clock::now() > last_progress + kLongestWait;
                 !(gaps.empty() ? merge(force) : fill(gaps, force))) {
        if (Clock::now() > last_progress + kSilentWait)
          files_.options().progress->is_kept_waiting = true;
        InterruptCheck::sleep(
            std::min<Clock::duration>(2ms + (Clock::now() - last_progress) / 4, 500ms));
      }
    }
  }

  void look_at_files() {
    const size_t count = index_.versions.size();
    index_.files.resize(count);
    const auto look = [&](size_t file) {
      auto layout = files_.open(file, index_.versions[file], Access::peek).layout;
      // The times of a store or a file object may be coarse, or missing.
      const Input& input = *files_.inputs()[file];
      const bool has_checksums =
          layout->resumable != Compression::none || input.is_remote() || input.is_foreign();
      index_.files[file] = {
          .layout = layout, .keys = keys_of(files_, *layout), .has_checksums = has_checksums};
    };
    // The first file with a record settles the outputs, and the others must match them.
    size_t first = 0;
    while (first < count && !files_.has_outputs()) look(first++);
    parallel_for(count - first, files_.threads_for_looking(count - first),
                 [&](size_t i) { look(first + i); });
    uint64_t name = 0;
    for (const Index::File& file : index_.files) {
      files_.note(file.layout);
      name = combined({name, file.keys.place, file.keys.framing, file.layout->data_start.offset});
    }
    plain_name_ = concat(name, kIndexSuffix);
    merged_name_ = concat(with_choice(name), kIndexSuffix);
  }

  // Each choice of rows has its own index files and locks, but reuses any stored blocks.
  [[nodiscard]] uint64_t with_choice(uint64_t key) const {
    if (files_.judge() != nullptr) key = combined({key, files_.judge()->fingerprint()});
    const ReadOptions& rows = files_.options().rows;
    if (rows.choice.pack)
      key = combined({key, fingerprint_of_packing(files_),
                      RowSet(0, 1, rows.split, rows.split_seed).fingerprint(0)});
    const std::optional<uint64_t> limit = rows.choice.limit;
    return limit ? combined({key, *limit}) : key;
  }

  void choose_folders() {
    const auto is_lasting = [](const auto& input) {
      return !input->lasting_name().empty() && (!input->extent || input->extent->is_whole());
    };
    is_lasting_ = std::ranges::all_of(files_.inputs(), is_lasting);
    if (!is_lasting_) {
      if (options_.must_store) throw std::invalid_argument("only files with a path can be indexed");
      return;
    }
    if (!options_.folder.empty() && !is_url(options_.folder)) {
      index_.folders.emplace_back(options_.folder);
      if (index_.folders[0].prepare()) return;
      if (options_.must_store) throw_not_stored();
    }
    if (std::optional<IndexFolder> cache = IndexFolder::user_cache())
      index_.folders.push_back(*cache);
  }

  [[noreturn]] void throw_not_stored() const {
    const int code = errno;
    throw FileError(
        options_.folder.empty() || is_url(options_.folder) ? "the user's cache" : options_.folder,
        "cannot store the index: " + std::generic_category().message(code), code);
  }

  void stop_storing() {
    if (options_.must_store) throw_not_stored();
    stores_ = false;
  }

  // Tasks are fixed stretches of the files laid end to end, so that all processes agree on them.
  void begin_work() {
    uint64_t key = 0;
    weights_ = {0};
    for (const Index::File& file : index_.files) {
      key = combined({key, catalog_.shared_key(file.keys), file.keys.framing});
      // Opening a file costs about as much as scanning a block, and inflating more than scanning.
      const uint64_t bytes = file.layout->version.value().size * (file.layout->seekable ? 1 : 8);
      weights_.push_back(weights_.back() + bytes + files_.options().sizes.index_block);
    }
    task_weight_ = std::max(segment_size_, weights_.back() / kMostTasks + 1);
    if (options_.scan_elsewhere) {
      // A request to another process costs about as much as scanning a segment.
      task_weight_ = std::max(task_weight_, std::min(kSegmentsInRequest * segment_size_,
                                                     weights_.back() / options_.helpers + 1));
      key = combined({key, task_weight_});
    }
    part_prefix_ = concat(with_choice(key), '-');
    if (index_.folders.empty() || !output().prepare()) return stop_storing();
    wait_for_clock(index_.versions);
    claims_.emplace(output().path_of(part_prefix_ + "claims.rowcast-locks"), kMostTasks + 2);
  }

  [[nodiscard]] const IndexFolder& output() const { return index_.folders.back(); }

  // Returns whether this process did any of the work.
  bool fill(std::span<const Gap> gaps, bool force) {
    std::vector<std::pair<size_t, std::span<const Gap>>> tasks;
    for (const Gap& gap : gaps) {
      const uint64_t aim = gap.start.offset - gap.start.offset % segment_size_;
      const size_t task =
          1 + std::min(weights_[gap.file] + aim, weights_[gap.file + 1] - 1) / task_weight_;
      if (tasks.empty() || tasks.back().first != task) tasks.push_back({task, {&gap, 0}});
      tasks.back().second = {tasks.back().second.data(), &gap + 1};
    }
    std::atomic<bool> worked = false;
    const size_t threads = options_.scan_elsewhere ? options_.helpers : files_.reading_threads();
    parallel_for(tasks.size(), threads, [&](size_t i) {
      const auto& [task, own] = tasks[i];
      const bool shares = claims_ && stores_;
      if (shares && (claims_->has_finished(kMergeTask) || !claims_->claim(task, force))) return;
      scan_and_save(own);
      if (shares) claims_->finish(task);
      worked = true;
    });
    return worked;
  }

  [[nodiscard]] std::string scan(std::span<const Gap> gaps) const {
    if (options_.scan_elsewhere) {
      const ScanRequest request = make_scan_request(index_, gaps);
      return options_.scan_elsewhere(request.files, request.packed);
    }
    Scanned scanned;
    for (const auto& [number, start, packed] : gaps)
      packed ? count_packed_rows(files_, index_, *packed, scanned)
             : scan_segment(files_, index_.files[number], start, scanned);
    return scanned.as_index_file();
  }

  void scan_and_save(std::span<const Gap> gaps) {
    std::string bytes;
    try {
      bytes = scan(gaps);
    } catch (const IndexDamaged& damage) {
      const std::scoped_lock lock(mutex_);
      return catalog_.distrust(damage.path);
    }
    const std::string name = concat(part_prefix_, fingerprint(bytes), kPartSuffix);
    if (stores_ && !output().publish(name, [&](std::ostream& out) { out << bytes; }))
      stop_storing();
    const std::scoped_lock lock(mutex_);
    // A part that must be saved again was lost. Stop storing if that repeats, or it may never end.
    if (stores_ && ++saved_[name] > kMostAttempts) stop_storing();
    if (!stores_) catalog_.keep(IndexFile::from_bytes(std::move(bytes)));
  }

  [[nodiscard]] bool is_own_part(const IndexFile& file) const {
    return file.path().ends_with(kPartSuffix) && file.path().starts_with(output().path_of(""));
  }

  [[nodiscard]] bool has_parts_to_merge() const {
    return stores_ && !index_.folders.empty() && merges_ < kMostAttempts &&
           std::ranges::any_of(
               chains_.used,
               [&](const Chains::Link& link) { return is_own_part(*link.entry.file); });
  }

  // The used entries whose index file passes `is_from`, each once: copies of a file share entries.
  std::vector<EntryRef> distinct_entries(
      const std::function<bool(const IndexFile&)>& is_from) const {
    std::vector<EntryRef> entries;
    std::unordered_set<const IndexEntry*> listed;
    for (const auto& [file, entry] : chains_.used) {
      if (is_from(*entry.file) && listed.insert(&*entry).second) entries.push_back(entry);
    }
    return entries;
  }

  static void write(std::span<const EntryRef> entries, std::ostream& out) {
    std::vector<IndexEntry> list;
    for (const EntryRef& entry : entries) list.push_back(*entry);
    out << IndexFile::contents(list);
    PayloadReader payloads;
    for (const EntryRef& entry : entries) out << payloads.read(entry);
  }

  // Merges the parts into one index file. Returns false if another process is doing so.
  bool merge(bool force) {
    if (!claims_.value().claim(kMergeTask, force)) return false;
    ++merges_;
    const std::string path = output().path_of(merged_name_);
    const std::vector<EntryRef> merged = distinct_entries(
        [&](const IndexFile& file) { return is_own_part(file) || file.path() == path; });
    bool published = false;
    try {
      published = output().publish(merged_name_, [&](std::ostream& out) { write(merged, out); });
      if (!published) stop_storing();
    } catch (const IndexDamaged& damage) {
      catalog_.distrust(damage.path);
    }
    // Finish before removing the parts, so that a process that misses one knows it was merged.
    claims_.value().finish(kMergeTask);
    if (published) output().remove_all(part_prefix_);
    return true;
  }

  // Loads the seek points and counts the rows. Returns false if an index file is damaged.
  bool check_payloads() {
    std::set<std::string> paths;
    uint64_t in_memory = 0;
    for (Index::File& file : index_.files)
      file.points =
          file.layout->resumable != Compression::none ? std::make_unique<SeekTable>() : nullptr;
    try {
      const IndexFile* last = nullptr;
      for (const auto& [number, entry] : chains_.used) {
        InterruptCheck::check();
        IndexFile& file = *entry.file;
        if (std::exchange(last, &file) != &file && paths.insert(file.path()).second) {
          in_memory += file.size();
          if (in_memory <= kLargestInMemory) file.keep_in_memory();
        }
        if (SeekTable* points = index_.files[number].points.get();
            points != nullptr && entry->kind == IndexEntry::Kind::seek_points) {
          // Its gzip windows are read throughout a pass.
          if (paths.size() <= kMostKeptOpen) file.keep_open();
          points->add(entry);
        }
      }
      for (Index::File& file : index_.files) {
        if (file.points)
          file.points->finish(file.end, file.layout->version.value().size, file.is_whole);
      }
      count_rows(files_, index_);
    } catch (const IndexDamaged& damage) {
      catalog_.distrust(damage.path);
      return false;
    }
    if (chains_.kept == 0 && files_.options().rows.choice.limit != 0 &&
        !files_.options().may_keep_nothing && (chains_.records != 0 || files_.has_ruled_out()))
      throw_nothing_kept(files_.options().rows.choice);
    if (index_.folders.empty()) return true;
    for (const std::string& path : paths) output().mark_used(path);
    if (has_begun_) output().evict_all_but(paths);
    return true;
  }

  FileSet& files_;
  Index& index_;
  const IndexOptions& options_;
  const uint64_t segment_size_;
  Catalog catalog_;
  std::string plain_name_;  ///< What `merged_name_` is with no choice of rows.
  std::string merged_name_;
  bool is_lasting_ = false;  ///< Every input is a whole file with a lasting name.
  Chains chains_;

  bool has_begun_ = false;
  bool counts_packs_ = false;
  std::atomic<bool> stores_ = true;
  std::string part_prefix_;
  std::vector<uint64_t> weights_;  ///< The total weight of the files before each.
  uint64_t task_weight_ = 0;
  std::optional<Claims> claims_;
  int merges_ = 0;
  std::mutex mutex_;
  std::map<std::string, int> saved_;
};

}  // namespace

std::shared_ptr<const Index> build_index(FileSet& files, FileVersions versions,
                                         const IndexOptions& options) {
  for (const auto& input : files.inputs()) {
    if (!input->is_stream()) continue;
    throw std::invalid_argument(
        concat(printable(input->name()),
               " can be read only once, and shuffling, sharding and counting "
               "batches need a pass of their own; save it to a file"));
  }
  Progress& progress = *files.options().progress;
  progress.indexing = true;
  const std::unique_ptr<Progress, void (*)(Progress*)> finish(
      &progress, [](Progress* ended) { ended->indexing = false; });
  auto index = std::make_shared<Index>();
  index->versions = std::move(versions);
  if (!IndexBuilder(files, *index, options).build()) return nullptr;
  progress.done = progress.total.load();
  return index;
}

bool has_cached_index(const FileSet& files, const FileVersions& versions) {
  const std::optional<IndexFolder> cache = IndexFolder::user_cache();
  if (!cache) return false;
  std::unordered_set<uint64_t> missing;
  for (size_t i = 0; i < versions.size(); ++i) {
    const std::string name = files.inputs()[i]->lasting_name();
    if (name.empty() || !versions[i]) return false;
    missing.insert(origin_of(name, *versions[i]));
  }
  for (const IndexFolder::Listed& listed : cache->list(kIndexSuffix)) {
    const std::shared_ptr<IndexFile> file = IndexFile::open(listed.path);
    if (!file) continue;
    for (const IndexEntry& entry : file->entries()) missing.erase(entry.keys.origin);
    if (missing.empty()) return true;
  }
  return false;
}

}  // namespace rowcast
