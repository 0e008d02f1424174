// Framed records, with the memory that they point into.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "frame/framer.h"
#include "rowcast/error.h"

namespace rowcast {

struct FileLayout;

/// Where a record starts, in a file's text.
struct TextPosition {
  uint64_t offset = 0;
  uint64_t line = 1;

  bool operator==(const TextPosition&) const = default;
};

/// The errors that each packed block skipped, keyed by the address of its first row. The batch that
/// gets that row reports them.
using PackedReports = std::map<const char*, ErrorReport>;

/// Owns a buffer of text, and the records that point into it. Pieces share it between threads.
struct Chunk {
  /// The records from `first` up to the next Origin come from this file.
  struct Origin {
    size_t first;
    std::shared_ptr<const FileLayout> file;
  };

  Buffer buffer;
  size_t bytes = 0;
  Records records;
  size_t first = 0;  ///< The entries of `records` before this one are unused.
  /// Added to `records.lines`, since a block is framed before its first line number is known.
  uint64_t line_shift = 0;
  std::vector<Origin> files;
  /// Whether all of `files` have the same `shared_plan`.
  bool has_one_plan = true;
  PooledVector<uint32_t> order;  ///< The records' shuffled order, or empty.
  /// If the records come in groups: where each group starts in that order, and where the last ends.
  std::vector<uint32_t> group_starts;
  bool has_unreadable = false;  ///< Some record was kept because it could not be judged.
  PackedReports reports;        ///< Set only if the records are packed rows.

  // These are set only if the chunk is a contiguous range of one file.
  const char* text = nullptr;
  uint64_t offset = 0;
  TextPosition end;

  /// The number of groups, or of records if there are no groups.
  [[nodiscard]] size_t count() const {
    return group_starts.empty() ? records.size() - first : group_starts.size() - 1;
  }
  [[nodiscard]] uint64_t line_of(size_t record) const { return records.lines[record] + line_shift; }
  [[nodiscard]] TextPosition position_of(size_t record) const {
    if (record == records.size()) return end;
    return {offset + (records.text[record].data() - text), line_of(record)};
  }
  [[nodiscard]] const FileLayout& file(size_t record) const {
    return *std::prev(std::ranges::upper_bound(files, record, {}, &Origin::first))->file;
  }
};

/// A run of a chunk's records, or of its groups if it has any, in the chunk's shuffled order.
struct Piece {
  static Piece whole(std::shared_ptr<const Chunk> chunk, uint64_t row) {
    const Chunk& all = *chunk;
    return {std::move(chunk), all.first, all.count(), row, all.records.empty_rows.size()};
  }

  /// An estimate of the piece's share of the chunk's text.
  [[nodiscard]] size_t bytes() const {
    return count == 0 ? 0 : chunk->bytes * count / chunk->count();
  }
  [[nodiscard]] size_t first_record() const {
    return chunk->group_starts.empty() ? first : chunk->group_starts[first];
  }
  [[nodiscard]] size_t records() const {
    return chunk->group_starts.empty() ? count
                                       : chunk->group_starts[first + count] - first_record();
  }
  void drop(size_t some) {
    first += some;
    count -= some;
    row += some;
  }

  std::shared_ptr<const Chunk> chunk;
  size_t first = 0;
  size_t count = 0;
  uint64_t row = 0;         ///< The number of its first row in the pass.
  uint64_t empty_rows = 0;  ///< Rows of empty cells that framing dropped, for the report.
};

}  // namespace rowcast
