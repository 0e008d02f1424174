// Files and a schema: opens each file, detects its layout and compiles its plan.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "choose/row_judge.h"
#include "column/column.h"
#include "detect/layout.h"
#include "io/archives.h"
#include "io/text_source.h"

namespace rowcast {

/// Bytes of input, for a progress bar. Any thread may read it.
struct Progress {
  std::atomic<uint64_t> done = 0;
  std::atomic<uint64_t> total = 0;  ///< 0 if some input has no size.
  std::atomic<bool> indexing = false;
  /// Whether another process has kept this one waiting for the index, with no news for a while.
  std::atomic<bool> is_kept_waiting = false;
};

/// Block and window sizes, which tests shrink. All but `read_block`, `index_segment` and
/// `index_lead` affect the shuffled order, and so are part of the stored state.
struct Sizes {
  /// How much text one task should take, once `bytes` have been read. Early tasks are small, so
  /// that a small file keeps all threads busy. Later ones are larger, since each costs some serial
  /// work.
  [[nodiscard]] size_t task_after(uint64_t bytes) const {
    return std::bit_floor(std::clamp<uint64_t>(bytes / read_block / 8, 1, 4)) * read_block;
  }

  size_t read_block = size_t{256} << 10;
  size_t index_block = size_t{32} << 10;
  size_t index_block_rows = 512;
  size_t index_segment = size_t{16} << 20;
  /// The text framed before a segment, so that a wrong guess of a record's start corrects itself.
  size_t index_lead = size_t{32} << 10;
  size_t span = size_t{1} << 20;  ///< The text between two seek points.
  size_t shuffle_block = size_t{32} << 10;
  size_t window = size_t{16} << 20;
  // These two are for files in which a seek costs a request, or inflating.
  size_t large_shuffle_block = size_t{1} << 20;
  size_t large_window = size_t{256} << 20;
  /// Bytes of text in a block, for each token of a packed row's width. That gives about a hundred
  /// rows, of which only the last is short.
  size_t packed_block = 512;
};

/// What was learned from all of the files, for a shard that has only some of them.
struct Settled {
  Outputs outputs;
  std::vector<std::string> path_columns;
};

struct FileSetOptions {
  OnError on_error = OnError::raise;
  size_t threads = 0;
  bool zlib = false;
  bool keep_streams = false;       ///< Buffer pipes in memory, to read them again.
  bool has_earlier_files = false;  ///< See Standing::was_read.
  /// What to decode, if that is not the schema that guides detection.
  std::shared_ptr<const SchemaData> decoded;
  std::shared_ptr<const Settled> settled;
  bool may_keep_nothing = false;  ///< If set, filters that keep no row are not an error.
  /// Which rows are wanted. Its `on_error` and `threads` are ignored.
  ReadOptions rows;
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  std::shared_ptr<Notices> notices = std::make_shared<Notices>();
  Sizes sizes;
};

using FileVersions = std::vector<std::optional<FileVersion>>;

struct OpenFile {
  std::shared_ptr<const FileLayout> layout;
  TextBlock head;                       ///< What detection read, from the first record on.
  std::unique_ptr<ByteSource> rest;     ///< The text after that.
  std::shared_ptr<RangeReader> ranges;  ///< Set if the text can be read from any offset.
};

/// The outputs of files that have no record, by `decoded` if it is given, and else by `schema`.
Outputs outputs_by_schema(const std::shared_ptr<const SchemaData>& schema, OnError on_error,
                          const std::shared_ptr<const SchemaData>& decoded = nullptr);

/// The files of one reader, with the plans that they share. Several threads may use it at once.
class FileSet {
 public:
  /// Keeps the inputs that are to be read. Archives are replaced by their tables, and files that
  /// the filters rule out by their paths are dropped.
  FileSet(const Inputs& inputs, std::shared_ptr<const SchemaData> schema, FileSetOptions options);

  [[nodiscard]] const Inputs& inputs() const { return tables_.inputs; }
  [[nodiscard]] const TableSet& tables() const { return tables_; }
  [[nodiscard]] const std::shared_ptr<const SchemaData>& schema() const { return schema_; }
  [[nodiscard]] const FileSetOptions& options() const { return options_; }
  /// Whether the filters have ruled out some file by its path.
  [[nodiscard]] bool has_ruled_out() const { return has_ruled_out_; }
  /// Whether they have ruled out every file. The set then holds one file that need not be read.
  [[nodiscard]] bool has_ruled_out_all() const { return has_ruled_out_all_; }
  /// Null unless rows are chosen by their values.
  [[nodiscard]] const RowJudge* judge() const { return judge_.get(); }
  /// Whether only the caller's thread may read the inputs.
  [[nodiscard]] bool is_foreign() const { return foreign_; }
  [[nodiscard]] bool is_remote() const { return remote_; }
  [[nodiscard]] size_t reading_threads() const { return foreign_ ? 1 : options_.threads; }

  /// How many threads to stat or peek at this many files with.
  [[nodiscard]] size_t threads_for_looking(size_t files) const;

  /// Returns the files' current versions, and resets the progress count.
  [[nodiscard]] FileVersions begin_pass() const;

  OpenFile open(size_t file, std::optional<FileVersion> version, Access access,
                std::shared_ptr<RangeReader> ranges = nullptr);
  /// Opens the file's current version, without consuming a stream.
  OpenFile peek(size_t file) { return open(file, inputs()[file]->version(), Access::peek); }
  /// Queues the file's warnings. Files may be opened in any order, but must be noted in file order.
  void note(const std::shared_ptr<const FileLayout>& layout);
  void warn(std::string notice) const { options_.notices->add(std::move(notice)); }
  /// A key that is equal for two schemas only if they find the same records in the file.
  [[nodiscard]] std::string describe_framing(size_t file, const FileVersion& version) const;
  /// Whether the outputs are fixed, as the first file with a record does. The other files may then
  /// be opened in parallel.
  [[nodiscard]] bool has_outputs() const;

  [[nodiscard]] std::shared_ptr<RangeReader> open_ranges(const FileLayout& layout) const;
  /// A file's text from `offset` on. If the file cannot seek, it is read from the start.
  [[nodiscard]] std::unique_ptr<ByteSource> text_from(const FileLayout& layout, uint64_t offset,
                                                      uint64_t likely_end = 0) const;

  /// The first layout that has a plan, or null if every file is empty.
  std::shared_ptr<const FileLayout> first_layout();
  /// What every file decodes to. Until a file with a record is opened, only the schema decides.
  Outputs outputs();

  /// Warnings that have not been given yet.
  [[nodiscard]] std::vector<std::string> take_notices() const { return options_.notices->take(); }

 private:
  [[nodiscard]] TextOptions text_options(std::optional<FileVersion> version, Access access) const;
  /// Narrows the layout to the input's extent, and opens the extent's text.
  OpenFile open_extent(FileLayout layout) const;
  /// Returns false if the filters rule out every file. The set then holds only the first.
  bool choose_files(const Inputs& inputs, const std::vector<std::string>& own_columns);
  /// The path columns that are also columns of the first file's records.
  std::vector<std::string> find_own_columns();
  /// Checks that each name is a column of some file. Under union, any one file may lack it.
  void check_some_file_has(std::vector<std::string> names);
  void add_path_values(FileLayout& layout, const HeadReader& head) const;
  void check_keys_judged(FileLayout& layout, const HeadReader& head) const;
  std::shared_ptr<const Plan> plan_for(RecordShape shape);
  std::shared_ptr<const Plan> judging_plan_for(const std::shared_ptr<const Plan>& plan);
  /// The first cached plan that decodes as `plan` does, or else `plan`.
  std::shared_ptr<const Plan> first_alike(const std::shared_ptr<const Plan>& plan) const;

  TableSet tables_;
  std::shared_ptr<const SchemaData> schema_;
  FileSetOptions options_;
  std::unique_ptr<const RowJudge> judge_;
  bool foreign_ = false;
  bool has_ruled_out_ = false;
  bool has_ruled_out_all_ = false;
  bool remote_ = false;

  // Guarded by the fork-safe mutex.
  std::vector<std::shared_ptr<const Plan>> plans_;
  std::map<std::shared_ptr<const Plan>, std::shared_ptr<const Plan>> judging_plans_;
  Outputs outputs_;
  std::shared_ptr<const FileLayout> first_noted_;
  std::shared_ptr<const FileLayout> with_comma_;
  std::shared_ptr<const FileLayout> with_doubtful_point_;
};

}  // namespace rowcast
