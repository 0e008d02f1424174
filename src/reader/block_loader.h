// Reads and frames the blocks of an index, and checks their text against it.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "order/order.h"

namespace rowcast {

/// Several threads may use it at once, but only one at a time for a file that cannot seek. Such a
/// file is read again from its start unless its blocks are loaded in rising order.
class BlockLoader {
 public:
  BlockLoader(const FileSet& files, const Order& order)
      : files_(files),
        order_(order),
        units_(order.units()),
        index_(order.index()),
        streams_(index_.files.size()),
        remote_(files.is_remote() ? index_.files.size() : 0) {}

  /// Puts the blocks side by side at `to`, with padding after them, and appends their records.
  /// Returns the line that follows the last. With packing, the records are packed rows.
  uint64_t load(std::span<const BlockPart> parts, char* to, Records& records,
                PackedReports& reports);
  /// The most bytes that `load` writes for this part, without the padding.
  [[nodiscard]] size_t room_for(const BlockPart& part) const;

  /// The parts of some coming calls to `load`, in order.
  using Loads = std::vector<std::span<const BlockPart>>;
  /// Asks the system to read local blocks ahead, unless they seem to be in its page cache.
  void prefetch(const Loads& loads);
  /// Starts the requests for remote blocks, without waiting for them.
  void request(const Loads& loads);

 private:
  struct OpenStream {
    std::unique_ptr<ByteSource> source;
    uint64_t offset = 0;
  };
  struct OpenRanges {
    uint32_t file = 0;
    std::shared_ptr<RangeReader> ranges;
  };

  [[nodiscard]] const FileLayout& layout_of(uint32_t file) const {
    return *index_.files[file].layout;
  }
  std::shared_ptr<RangeReader> ranges_of(uint32_t file);
  void read(std::span<const BlockPart> parts, char* to);
  void load_packed(std::span<const BlockPart> parts, char* to, Records& records,
                   PackedReports& reports);
  void read_stream(uint32_t file, std::span<const ByteRange> ranges, char* to);
  void read_span(std::span<const BlockPart> parts, std::span<const ByteRange> ranges, char* to);
  [[nodiscard]] ByteRange compressed_range(std::span<const BlockPart> parts) const;
  /// The byte ranges that the loads will read from each file, in order, with neighbours merged.
  [[nodiscard]] std::vector<std::pair<uint32_t, std::vector<ByteRange>>> file_ranges(
      const Loads& loads, bool remote) const;
  uint64_t frame_block(const BlockPart& part, const char* text, Records& records) const;

  const FileSet& files_;
  const Order& order_;
  const Units& units_;
  const Index& index_;
  std::vector<std::unique_ptr<OpenStream>> streams_;
  std::mutex mutex_;
  std::array<OpenRanges, 32> kept_open_;
  /// Kept, since they hold the prefetched bytes.
  std::vector<std::shared_ptr<RangeReader>> remote_;
  std::shared_ptr<ReadAhead> read_ahead_ = make_read_ahead();
};

}  // namespace rowcast
