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

/// Tests shrink these. All but `read_block`, `index_segment` and `index_lead` are part of the
/// shuffled order, and so of the stored state.
struct Sizes {
  /// The text for one of several threads to take at once, when so much has been read. The first
  /// tasks are small, so that a small file keeps all busy. Later ones are larger, since each costs
  /// some serial work.
  [[nodiscard]] size_t task_after(uint64_t bytes) const {
    return std::bit_floor(std::clamp<uint64_t>(bytes / read_block / 8, 1, 4)) * read_block;
  }

  size_t read_block = size_t{256} << 10;
  size_t index_block = size_t{32} << 10;
  size_t index_block_rows = 512;
  size_t index_segment = size_t{16} << 20;
  size_t index_lead = size_t{32} << 10;  ///< Framed in front of a segment, to fall into step.
  size_t span = size_t{1} << 20;         ///< The text between two seek points.
  size_t shuffle_block = size_t{32} << 10;
  size_t window = size_t{16} << 20;
  // For files in which a jump costs a request, or inflating.
  size_t large_shuffle_block = size_t{1} << 20;
  size_t large_window = size_t{256} << 20;
  /// For each position of a packed row, the text in a block: enough for about a hundred rows, of
  /// which only the last is short.
  size_t packed_block = 512;
};

/// What a look at all of the files showed, for a shard that has only some of them.
struct Settled {
  Outputs outputs;
  std::vector<std::string> path_columns;
};

struct FileSetOptions {
  OnError on_error = OnError::raise;
  size_t threads = 0;
  bool zlib = false;
  bool keep_streams = false;       ///< Hold what pipes give in memory, to read it again.
  bool has_earlier_files = false;  ///< See Standing::was_read.
  /// What to decode, if that is not the schema that guides detection.
  std::shared_ptr<const SchemaData> decoded;
  std::shared_ptr<const Settled> settled;
  bool may_keep_nothing = false;  ///< Filters that keep no row are then no error.
  /// Which rows are wanted. Its policy for errors and its threads are not looked at.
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
  std::shared_ptr<RangeReader> ranges;  ///< If the text can be read from any offset.
};

/// What files with no record decode to, by `decoded` if that is given.
Outputs outputs_by_schema(const std::shared_ptr<const SchemaData>& schema, OnError on_error,
                          const std::shared_ptr<const SchemaData>& decoded = nullptr);

/// Safe to use from several threads.
class FileSet {
 public:
  /// It holds the inputs that are to be read, with archives replaced by their tables, and without
  /// those that the filters rule out by their paths.
  FileSet(const Inputs& inputs, std::shared_ptr<const SchemaData> schema, FileSetOptions options);

  [[nodiscard]] const Inputs& inputs() const { return tables_.inputs; }
  [[nodiscard]] const TableSet& tables() const { return tables_; }
  [[nodiscard]] const std::shared_ptr<const SchemaData>& schema() const { return schema_; }
  [[nodiscard]] const FileSetOptions& options() const { return options_; }
  /// Whether the filters have ruled out some file by its path.
  [[nodiscard]] bool has_ruled_out() const { return has_ruled_out_; }
  /// Whether that was every file. The set then holds one that it need not read.
  [[nodiscard]] bool has_ruled_out_all() const { return has_ruled_out_all_; }
  /// Null unless rows are chosen by their values.
  [[nodiscard]] const RowJudge* judge() const { return judge_.get(); }
  /// Whether only the caller's thread may read the inputs.
  [[nodiscard]] bool is_foreign() const { return foreign_; }
  [[nodiscard]] bool is_remote() const { return remote_; }
  [[nodiscard]] size_t reading_threads() const { return foreign_ ? 1 : options_.threads; }

  /// For a quick look at each of so many files.
  [[nodiscard]] size_t threads_for_looking(size_t files) const;

  /// The files as they are now. Starts the progress count again.
  [[nodiscard]] FileVersions begin_pass() const;

  OpenFile open(size_t file, std::optional<FileVersion> version, Access access,
                std::shared_ptr<RangeReader> ranges = nullptr);
  /// Opens the file as it is now, and leaves a stream to be read again.
  OpenFile peek(size_t file) { return open(file, inputs()[file]->version(), Access::peek); }
  /// Queues the file's warnings. Files are opened in any order, and must be noted in their own.
  void note(const std::shared_ptr<const FileLayout>& layout);
  void warn(std::string notice) const { options_.notices->add(std::move(notice)); }
  /// Text that is the same for two schemas only if they find the same records in the file.
  [[nodiscard]] std::string describe_framing(size_t file, const FileVersion& version) const;
  /// Whether a file has settled what all must decode to, so that the rest may be opened at once.
  [[nodiscard]] bool has_outputs() const;

  [[nodiscard]] std::shared_ptr<RangeReader> open_ranges(const FileLayout& layout) const;
  /// A file's text from `offset` on. One that is not seekable is read up to there.
  [[nodiscard]] std::unique_ptr<ByteSource> text_from(const FileLayout& layout, uint64_t offset,
                                                      uint64_t likely_end = 0) const;

  /// The first layout that has a plan, or null if every file is empty.
  std::shared_ptr<const FileLayout> first_layout();
  /// What every file decodes to. Until one with a record is opened, by the schema alone.
  Outputs outputs();

  /// Warnings that have not been given yet.
  [[nodiscard]] std::vector<std::string> take_notices() const { return options_.notices->take(); }

 private:
  [[nodiscard]] TextOptions text_options(std::optional<FileVersion> version, Access access) const;
  /// Makes the layout that of the input's extent, and returns the extent's text.
  OpenFile open_extent(FileLayout layout) const;
  /// Returns false if the filters rule out every file. It then has the first alone.
  bool choose_files(const Inputs& inputs, const std::vector<std::string>& own_columns);
  /// The path columns that the first file has in its records too.
  std::vector<std::string> find_own_columns();
  /// Under union, where no one file need have them.
  void check_some_file_has(std::vector<std::string> names);
  void add_path_values(FileLayout& layout, const HeadReader& head) const;
  void check_keys_judged(FileLayout& layout, const HeadReader& head) const;
  std::shared_ptr<const Plan> plan_for(RecordShape shape);
  std::shared_ptr<const Plan> judging_plan_for(const std::shared_ptr<const Plan>& plan);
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
