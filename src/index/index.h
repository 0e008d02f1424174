// The index: blocks of whole records with their counts, which let a pass start anywhere.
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
  uint32_t rows = 0;  ///< As Index counts them, which may differ from `records`.
  uint32_t checksum = 0;
  uint32_t records = 0;
  uint64_t first_mark = 0;  ///< Its first record's place in the segment's marks, if any.

  bool operator==(const IndexBlock&) const = default;
};

/// The index of a set of files. Its *rows* are what an epoch is made of: the records that the
/// filters, the limit and `split_by` leave, or their groups, or the rows that they are packed into.
/// Blocks and segments with no rows are left out.
struct Index {
  struct File {
    std::shared_ptr<const FileLayout> layout;
    FileKeys keys;
    uint64_t end = 0;       ///< The size of the text.
    bool is_whole = false;  ///< If false, a limit stopped the scan at `end`.
    /// Its blocks come from the index of an apparent copy, so each is verified by its checksum.
    bool is_copy = false;
    bool has_checksums = false;         ///< Blocks are verified even if it is no copy.
    std::unique_ptr<SeekTable> points;  ///< Null unless its codec has seek points.
  };

  /// One or more consecutive blocks of one file, which are stored as one entry.
  struct Segment {
    uint32_t file = 0;
    uint64_t line = 0;
    uint64_t first_row = 0;  ///< Among those of all the files.
    EntryRef entry;
    std::optional<EntryRef> points;  ///< The last entry of seek points before it.
    uint64_t rows = 0;
    uint64_t blocks = 0;
    std::vector<uint64_t> stratum_rows;  ///< Only for a sample by value.
    uint64_t most_kept = UINT64_MAX;     ///< What remains of the limit at its start.
    EntryRef marks;                      ///< Set if `marking` has any planes.
    Marking marking;
  };

  /// Throws FileError for a file whose text does not match its blocks, and invalidates them so that
  /// they are not used again. Any thread may call it.
  [[noreturn]] void refuse(
      size_t file,
      std::string_view cause =
          "the file changed after its index was made, or one of them is corrupt") const;

  /// Frames a block's padded text into `records`, and checks it against the index. Returns the
  /// number of the line after the block.
  uint64_t frame_block(size_t file, const IndexBlock& block, const char* text,
                       Records& records) const;
  /// The rows of files [begin, end) that are in the split.
  [[nodiscard]] RowSet split_of(size_t begin, size_t end, const ReadOptions& options) const;

  FileVersions versions;
  std::vector<File> files;
  std::vector<Segment> segments;  ///< In file order.
  uint64_t rows = 0;
  uint64_t empty_rows = 0;          ///< Dropped rows that are in no block.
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
  /// The marks of the segment that was read last.
  [[nodiscard]] const Marks& marks() const { return marks_; }

 private:
  PayloadReader payloads_;
  const Index::Segment* last_ = nullptr;
  std::vector<IndexBlock> blocks_;
  PayloadReader mark_payloads_;
  std::vector<uint64_t> planes_;
  Marks marks_;
};

/// Fingerprints of an index, by which a saved state notices that a file was edited.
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
  bool serves_copies = true;    ///< Allow blocks that were counted in a copy.
  bool must_store = false;      ///< Throw unless `folder` ends up holding all of it.
  bool scans = true;            ///< If false, the result is null unless it is all stored.
  std::vector<size_t> sources;  ///< The number of files in each source of a mix.
  /// If set, each scan is sent through this as a ScanRequest. Packed rows cannot be counted so.
  std::function<std::string(std::span<const size_t> files, const std::string& request)>
      scan_elsewhere;
  size_t helpers = 0;  ///< How many such requests may be under way.
};

/// Loads what the folder holds of the index, and scans the files for the rest. Processes that want
/// the same index share that work.
std::shared_ptr<const Index> build_index(FileSet& files, FileVersions versions,
                                         const IndexOptions& options = {});

/// Whether the user's cache has an entry for every one of these files. It opens no data file.
bool has_cached_index(const FileSet& files, const FileVersions& versions);

}  // namespace rowcast
