// Counted blocks of whole records, which let a pass start anywhere.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/index_file.h"
#include "index/index_folder.h"
#include "index/marks.h"
#include "index/row_set.h"
#include "index/seek_table.h"
#include "scan/file_set.h"

namespace rowcast {

struct IndexBlock {
  uint64_t offset = 0;
  uint64_t line = 0;
  uint64_t first_row = 0;  ///< Among those of all the files.
  uint32_t bytes = 0;
  uint32_t rows = 0;
  uint32_t checksum = 0;
  uint32_t records = 0;
  uint64_t first_mark = 0;  ///< If its segment has marks: its first record's.

  bool operator==(const IndexBlock&) const = default;
};

/// Its rows are what an epoch is made of: the records that the filters, the limit and `split_by`
/// leave, or their groups, or the rows that they are packed into. It lists no block and no segment
/// that has none.
struct Index {
  struct File {
    std::shared_ptr<const FileLayout> layout;
    FileKeys keys;
    uint64_t end = 0;       ///< The size of the text.
    bool is_whole = false;  ///< Otherwise a limit came first, and `end` is as far as it is known.
    /// Its blocks were counted in a file that looks the same. Each must prove it by its checksum.
    bool is_copy = false;
    bool has_checksums = false;         ///< Whether or not it is a copy.
    std::unique_ptr<SeekTable> points;  ///< If it can have any.
  };

  /// At least one block.
  struct Segment {
    uint32_t file = 0;
    uint64_t line = 0;
    uint64_t first_row = 0;  ///< Among those of all the files.
    EntryRef entry;
    std::optional<EntryRef> points;  ///< The last that were found before it.
    uint64_t rows = 0;
    uint64_t blocks = 0;
    std::vector<uint64_t> stratum_rows;  ///< If it is marked for a sample.
    uint64_t most_kept = UINT64_MAX;     ///< What is left of the limit.
    EntryRef marks;                      ///< If `marking` has any.
    Marking marking;
  };

  /// Throws for a file whose text is not what its blocks say, and sees to it that they are not
  /// offered again. Any thread may call it.
  [[noreturn]] void refuse(
      size_t file,
      std::string_view cause =
          "the file changed after its index was made, or one of them is corrupt") const;

  /// Appends the records of a block's padded text, and checks that they are what it says. Returns
  /// the line that follows them.
  uint64_t frame_block(size_t file, const IndexBlock& block, const char* text,
                       Records& records) const;
  /// The rows of files [begin, end) that are in the split.
  [[nodiscard]] RowSet split_of(size_t begin, size_t end, const ReadOptions& options) const;

  FileVersions versions;
  std::vector<File> files;
  std::vector<Segment> segments;  ///< In file order.
  uint64_t rows = 0;
  uint64_t empty_rows = 0;          ///< Those that are in no block.
  uint64_t unread_bad_records = 0;  ///< In blocks that have no packed row.
  Marking marking;
  std::vector<IndexFolder> folders;  ///< Where it was looked for, best first.
  mutable std::atomic<bool> was_refused = false;
};

/// Reads the blocks of one segment at a time.
class BlockReader {
 public:
  /// Valid until the next call. Throws IndexDamaged.
  std::span<const IndexBlock> read(const Index::Segment& segment);
  /// Those of that segment.
  [[nodiscard]] const Marks& marks() const { return marks_; }

 private:
  PayloadReader payloads_;
  const Index::Segment* last_ = nullptr;
  std::vector<IndexBlock> blocks_;
  PayloadReader mark_payloads_;
  std::vector<uint64_t> planes_;
  Marks marks_;
};

/// What tells the indexes of two versions of some files apart.
struct IndexSums {
  std::optional<uint32_t> blocks;  ///< Of where the blocks lie, and their rows.
  std::optional<uint32_t> text;    ///< Of their checksums, which older indexes may lack.

  [[nodiscard]] bool agree_with(const IndexSums& other) const {
    return blocks == other.blocks && (!text || !other.text || text == other.text);
  }
};

IndexSums sums_of(const Index& index);

struct IndexOptions {
  std::string folder;           ///< A path or an address. Empty for the user's cache.
  bool serves_copies = true;    ///< Whether blocks that were counted in another file may be used.
  bool must_store = false;      ///< Throw unless `folder` ends up holding all of it.
  bool scans = true;            ///< Otherwise the result is null unless all of it is stored.
  std::vector<size_t> sources;  ///< Of a mix: how many files each has.
  /// If set, it has a ScanRequest answered, in place of each scan here. Not for packed rows.
  std::function<std::string(std::span<const size_t> files, const std::string& request)>
      scan_elsewhere;
  size_t helpers = 0;  ///< How many such requests may be under way.
};

/// From the folder as far as it is there, and else from a pass over the files, which is shared with
/// any other process that wants the same.
std::shared_ptr<const Index> build_index(FileSet& files, FileVersions versions,
                                         const IndexOptions& options = {});

/// Whether the user's cache has something on each of these very files. It opens none of them.
bool has_cached_index(const FileSet& files, const FileVersions& versions);

}  // namespace rowcast
