// Judges a segment's records as it is scanned, finds its groups, and writes its marks.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "choose/row_judge.h"
#include "index/segment_scan.h"

namespace rowcast {

/// A block holds whole groups, and its records are counted in 16 bits.
inline constexpr uint64_t kMostGroupRecords = 60'000;
inline constexpr uint64_t kMostGroupBytes = uint64_t{256} << 20;
/// A run of this many dropped records ends a group, so that blocks of them need never be read.
inline constexpr uint64_t kGapThatEndsGroup = 4096;

Marking marking_of(const RowJudge* judge);

/// The keys of the marks that go with an entry of blocks. `verdicts` is RowJudge::fingerprint.
FileKeys keys_of_marks(FileKeys file, uint64_t verdicts, const IndexEntry& blocks);

class MarkWriter {
 public:
  MarkWriter(const RowJudge& judge, const FileLayout& file);

  /// Judges a chunk. Call it before passing any of the chunk's records to the methods below.
  void judge(const Chunk& chunk);
  /// Whether a block can start at this record without cutting a group.
  [[nodiscard]] bool may_start_block(size_t record) const;
  /// Tracks the open group through a record in front of the segment, which gets no marks.
  void skip(size_t record) { follow(record); }
  /// Writes a record's marks. Throws DecodeError for a group that is past a limit.
  void add(size_t record, TextPosition at);

  [[nodiscard]] uint64_t records() const { return records_; }
  /// Appends the entry that goes with these blocks.
  void finish(FileKeys keys, const IndexEntry& blocks, Scanned& scanned) const;

 private:
  [[nodiscard]] bool starts_group(size_t i) const;
  /// Returns whether the record starts a group.
  bool follow(size_t record);
  void note_group(size_t i, bool is_start, TextPosition at);

  const RowJudge& judge_;
  const FileLayout& file_;
  const Marking marking_;
  Engine engine_;
  Verdicts verdicts_;
  size_t first_ = 0;  ///< The record of the first verdict.

  uint64_t gap_ = kGapThatEndsGroup;  ///< Dropped records since the last kept one.
  std::optional<uint64_t> value_;     ///< The open group's, once a record has shown it.
  uint64_t group_record_ = 0;
  TextPosition group_start_;
  bool group_has_value_ = false;
  std::unordered_set<uint64_t> recent_;
  uint64_t recent_since_ = 0;

  std::vector<std::vector<uint64_t>> planes_;
  uint64_t records_ = 0;
  uint64_t first_line_ = 0;
  IndexEntry entry_{.kind = IndexEntry::Kind::marks};
};

}  // namespace rowcast
