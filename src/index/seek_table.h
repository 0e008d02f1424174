// The seek points of a compressed file, as an index holds them. A *span* is the text between two.
#pragma once

#include <optional>
#include <vector>

#include "index/index_file.h"
#include "io/decompress.h"

namespace rowcast {

struct Scanned;

/// A payload is a list of these, and then their windows, each compressed with zstd.
struct StoredPoint {
  uint64_t text = 0;
  uint64_t bit = 0;
  uint32_t crc = 0;
  uint32_t size = 0;
  uint32_t window_offset = 0;  ///< From the end of the list.
  uint32_t window_size = 0;
};

class PointWriter {
 public:
  void add(const SeekPoint& point);
  /// Whether a seek point lies in the text [first, last].
  [[nodiscard]] bool has_point(uint64_t first, uint64_t last) const;
  /// Appends an entry for the seek points in the text of `scanned`'s last entry, if there are any.
  void finish(Scanned& scanned) &&;

 private:
  std::vector<StoredPoint> points_;
  std::string windows_;
};

/// The entry that holds the seek points of these blocks, if there is one.
std::optional<EntryRef> points_of(const EntryRef& blocks);

class SeekTable {
 public:
  /// Adds an entry of seek points, in file order. This and `start_of` throw IndexDamaged.
  void add(const EntryRef& entry);
  /// Ends the last span. Unless `is_whole`, the text goes on after `text_size`.
  void finish(uint64_t text_size, uint64_t file_size, bool is_whole = true);

  [[nodiscard]] size_t span_at(uint64_t offset) const;
  [[nodiscard]] uint64_t text_before(size_t span) const { return points_[span].text; }
  [[nodiscard]] uint64_t longest_span() const { return longest_; }
  [[nodiscard]] SeekPoint start_of(size_t span) const;
  /// The bytes of the file that most likely hold the text from a span's start to `text_end`.
  [[nodiscard]] ByteRange bytes_for(size_t span, uint64_t text_end, Compression compression) const;

 private:
  struct Listed {
    size_t first;
    EntryRef entry;
  };

  /// Includes the file's start and, after `finish`, its end.
  std::vector<StoredPoint> points_{1};
  std::vector<Listed> entries_;
  uint64_t longest_ = 0;
};

}  // namespace rowcast
