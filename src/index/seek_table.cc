#include "index/seek_table.h"

#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/text_key.h"
#include "index/segment_scan.h"

namespace rowcast {
namespace {

constexpr size_t kLargestWindow = size_t{32} << 10;

}  // namespace

void PointWriter::add(const SeekPoint& point) {
  const size_t offset = windows_.size();
  if (!point.window.empty()) {
    const size_t room = ZSTD_compressBound(point.window.size());
    windows_.resize(offset + room);
    const size_t size =
        ZSTD_compress(&windows_[offset], room, point.window.data(), point.window.size(), 3);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    windows_.resize(offset + size);
  }
  points_.push_back({point.text, point.bit, point.crc, point.size, static_cast<uint32_t>(offset),
                     static_cast<uint32_t>(windows_.size() - offset)});
}

bool PointWriter::has_point(uint64_t first, uint64_t last) const {
  const auto found = std::ranges::lower_bound(points_, first, {}, &StoredPoint::text);
  return found != points_.end() && found->text <= last;
}

void PointWriter::finish(Scanned& scanned) && {
  const IndexEntry blocks = scanned.entries.back();
  const uint64_t end = blocks.end + (blocks.kind == IndexEntry::Kind::last_blocks ? 0 : 1);
  for (; !points_.empty() && points_.back().text >= end; points_.pop_back())
    windows_.resize(points_.back().window_offset);
  if (points_.empty()) return;
  const std::string list(reinterpret_cast<const char*>(points_.data()),
                         points_.size() * sizeof(StoredPoint));
  scanned.add({.kind = IndexEntry::Kind::seek_points,
               .keys = blocks.keys,
               .aim = blocks.aim,
               .begin = blocks.begin,
               .end = blocks.end,
               .lines = fingerprint(list),
               .rows = points_.size()},
              list + windows_);
}

std::optional<EntryRef> points_of(const EntryRef& blocks) {
  const EntryRef next{blocks.file, blocks.number + 1};
  const bool has_points =
      next.number < next.file->entries().size() && next->kind == IndexEntry::Kind::seek_points;
  return has_points ? std::optional(next) : std::nullopt;
}

void SeekTable::add(const EntryRef& entry) {
  const IndexFile& file = *entry.file;
  if (entry->rows == 0 || entry->rows > entry->payload_size) throw IndexDamaged(file.path());
  const std::string list = file.read_part(entry.number, {0, entry->rows * sizeof(StoredPoint)});
  if (fingerprint(list) != entry->lines) throw IndexDamaged(file.path());
  const size_t first = points_.size();
  points_.resize(first + entry->rows);
  list.copy(reinterpret_cast<char*>(&points_[first]), list.size());
  entries_.push_back({first, entry});
  for (size_t i = first; i < points_.size(); ++i) {
    const StoredPoint& point = points_[i];
    if (point.text <= points_[i - 1].text || point.text > entry->end ||
        point.bit <= points_[i - 1].bit)
      throw IndexDamaged(file.path());
  }
}

void SeekTable::finish(uint64_t text_size, uint64_t file_size, bool is_whole) {
  // Bound the last span's compressed size by its text's, which is hardly ever smaller.
  if (!is_whole)
    file_size = std::min(file_size, points_.back().bit / 8 + 1 + text_size - points_.back().text);
  if (points_.back().bit > file_size * 8) throw IndexDamaged(entries_.back().entry.file->path());
  points_.push_back({std::max(text_size, points_.back().text + 1), file_size * 8});
  for (size_t i = 1; i < points_.size(); ++i)
    longest_ = std::max(longest_, points_[i].text - points_[i - 1].text);
}

size_t SeekTable::span_at(uint64_t offset) const {
  return std::ranges::upper_bound(points_, offset, {}, &StoredPoint::text) - points_.begin() - 1;
}

SeekPoint SeekTable::start_of(size_t span) const {
  const StoredPoint& stored = points_[span];
  SeekPoint point{stored.text, stored.bit, stored.crc, stored.size};
  if (stored.window_size == 0) return point;
  const EntryRef& entry =
      std::prev(std::ranges::upper_bound(entries_, span, {}, &Listed::first))->entry;
  const std::string compressed = entry.file->read_part(
      entry.number, {entry->rows * sizeof(StoredPoint) + stored.window_offset, stored.window_size});
  point.window.resize(kLargestWindow);
  const size_t size =
      ZSTD_decompress(point.window.data(), kLargestWindow, compressed.data(), compressed.size());
  if (ZSTD_isError(size) != 0 || size == 0) throw IndexDamaged(entry.file->path());
  point.window.resize(size);
  return point;
}

ByteRange SeekTable::bytes_for(size_t span, uint64_t text_end, Compression compression) const {
  const size_t last = span_at(text_end - 1);
  const StoredPoint& from = points_[last];
  const StoredPoint& to = points_[last + 1];
  // Every codec but gzip needs a whole block of input before it gives any of that block's text.
  const double block = compression <= Compression::zip    ? 8e3
                       : compression == Compression::zstd ? 132e3
                                                          : 1e6;
  const double share = 1.2 * (static_cast<double>(text_end - from.text) + block) /
                       static_cast<double>(to.text - from.text);
  const auto bits =
      static_cast<uint64_t>(std::min(share, 1.0) * static_cast<double>(to.bit - from.bit));
  const uint64_t begin = points_[span].bit / 8;
  return {begin, std::min((from.bit + bits) / 8 + 512, points_.back().bit / 8) - begin};
}

}  // namespace rowcast
