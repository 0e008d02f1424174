// The stored form of an index. docs/formats.md describes it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.h"

namespace rowcast {

/// Whole records, with any dropped lines that follow them.
struct StoredBlock {
  uint32_t bytes = 0;
  uint32_t lines = 0;
  uint32_t rows = 0;
  /// Of its text. Older indexes have 0 for a plain local file, unless the entry has a `content`.
  uint32_t checksum = 0;
};

/// The fingerprints by which a data file finds its entries.
struct FileKeys {
  uint64_t origin = 0;  ///< The file itself, in its current version.
  /// Its size and sampled bytes, which a copy shares. 0 if copies are not served.
  uint64_t content = 0;
  uint64_t place = 0;    ///< Its path and inode, which an edit keeps.
  uint64_t framing = 0;  ///< All that decides where its records and blocks end.
};

/// What was found in one stretch of one file.
struct IndexEntry {
  enum class Kind : uint64_t {  // NOLINT(performance-enum-size): it is stored as a word.
    blocks,
    last_blocks,
    no_record,  ///< A scan from `aim` found nowhere to start.
    refusal,    ///< The file is not a true copy of the one with the same `content`.
    /// The seek points in the text of the entry before it. `rows` counts them, and `lines` is the
    /// checksum of their list.
    seek_points,
    /// The marks of the records in [begin, end). `rows` counts the kept records, and `empty_rows`
    /// those that could not be judged. `lines` is 0, or the distance from the first record to the
    /// first line where an earlier group's value comes back.
    marks,
    /// The packed rows of the blocks in [begin, end). `empty_rows` counts the bad records, and
    /// `lines` those of them in blocks with no row.
    packs,
  };

  Kind kind = Kind::blocks;
  FileKeys keys;
  uint64_t aim = 0;    ///< The start of the segment that was scanned.
  uint64_t begin = 0;  ///< The blocks are the text in [begin, end).
  uint64_t end = 0;
  uint64_t lines = 0;
  uint64_t rows = 0;
  uint64_t empty_rows = 0;  ///< Dropped rows, if there is no block whose reader would report them.
  uint64_t payload_size = 0;
  uint64_t payload_checksum = 0;
};

/// An index file: a list of entries, then their payloads. It never changes once it is published.
class IndexFile {
 public:
  /// Both return null if the list of entries is damaged or of another version.
  static std::shared_ptr<IndexFile> open(const std::string& path);
  static std::shared_ptr<IndexFile> from_bytes(std::string bytes);

  /// Reads only the list of entries. The result is empty if that is damaged.
  static std::vector<IndexEntry> entries_in(ByteSource& source, uint64_t size);

  /// The header and the list of entries, which precede the payloads.
  static std::string contents(std::span<const IndexEntry> entries);

  /// Empty if it was never stored.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::vector<IndexEntry>& entries() const { return entries_; }
  [[nodiscard]] uint64_t size() const { return offsets_.back(); }
  /// Loads the whole file, so that it stays readable if it is deleted or replaced.
  void keep_in_memory();
  /// Keeps a descriptor open, which gives the same guarantee to `read_part` alone.
  void keep_open();
  /// Reads part of an entry's payload without checking it. Any thread may call it. Throws
  /// IndexDamaged.
  [[nodiscard]] std::string read_part(size_t entry, ByteRange part) const;

 private:
  friend class PayloadReader;
  static std::shared_ptr<IndexFile> parse(const std::function<bool(char*, size_t)>& read,
                                          uint64_t size);
  static std::shared_ptr<IndexFile> parse(std::istream& stream, uint64_t size);

  std::string path_;
  std::string bytes_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> kept_{nullptr, std::fclose};
  std::vector<IndexEntry> entries_;
  std::vector<uint64_t> offsets_;  ///< Of each payload, and of the end.
};

/// One entry of one IndexFile.
struct EntryRef {
  std::shared_ptr<IndexFile> file;
  size_t number = 0;

  const IndexEntry& operator*() const { return file->entries()[number]; }
  const IndexEntry* operator->() const { return &**this; }
};

/// An index file is missing or corrupt. The index must be looked up again.
struct IndexDamaged : std::runtime_error {
  explicit IndexDamaged(const std::string& damaged)
      : std::runtime_error(damaged + ": the index is damaged; delete this file"), path(damaged) {}
  std::string path;
};

/// Payloads are read when they are needed and not kept, so the processes of a node share the one
/// copy in its page cache. They are not mapped, as a mapped file that shrinks kills the process.
class PayloadReader {
 public:
  /// An entry's payload, checked against its checksum. Valid until the next call.
  std::string_view read(const EntryRef& entry);
  /// The payload as blocks, checked to add up to the entry's totals.
  std::span<const StoredBlock> blocks(const EntryRef& entry);

 private:
  std::shared_ptr<IndexFile> open_;
  std::ifstream stream_;
  uint64_t offset_ = 0;  ///< Of `ahead_` in the file.
  std::string ahead_;
  std::vector<StoredBlock> blocks_;
};

}  // namespace rowcast
