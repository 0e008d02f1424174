#include "index/index_file.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <sstream>
#include <utility>

#include "base/text_key.h"

namespace rowcast {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(IndexEntry) == 104);

struct Header {
  char magic[16] = "rowcast index\n";
  uint64_t version = 1;
  uint64_t entries = 0;
  uint64_t checksum = 0;  ///< Of the entries.
};

template <class T>
std::string_view bytes_of(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

}  // namespace

std::string IndexFile::contents(std::span<const IndexEntry> entries) {
  const Header header{.entries = entries.size(), .checksum = fingerprint(bytes_of(entries))};
  return std::string(bytes_of(std::span(&header, 1))).append(bytes_of(entries));
}

std::shared_ptr<IndexFile> IndexFile::parse(std::istream& stream, uint64_t size) {
  return parse(
      [&](char* to, size_t count) {
        return !stream.read(to, static_cast<std::streamsize>(count)).fail();
      },
      size);
}

std::vector<IndexEntry> IndexFile::entries_in(ByteSource& source, uint64_t size) {
  const auto file =
      parse([&](char* to, size_t count) { return source.read_fully(to, count) == count; }, size);
  return file ? std::move(file->entries_) : std::vector<IndexEntry>();
}

std::shared_ptr<IndexFile> IndexFile::parse(const std::function<bool(char*, size_t)>& read,
                                            uint64_t size) {
  const Header expected;
  Header header;
  if (!read(reinterpret_cast<char*>(&header), sizeof header) ||
      !std::ranges::equal(header.magic, expected.magic) || header.version != expected.version ||
      header.entries > size / sizeof(IndexEntry)) {
    return nullptr;
  }
  auto file = std::make_shared<IndexFile>();
  file->entries_.resize(header.entries);
  const std::string_view listed = bytes_of(std::span(file->entries_));
  if (!read(reinterpret_cast<char*>(file->entries_.data()), listed.size()) ||
      fingerprint(listed) != header.checksum)
    return nullptr;
  file->offsets_.push_back(sizeof header + listed.size());
  for (const IndexEntry& entry : file->entries_) {
    if (entry.payload_size > size - file->offsets_.back()) return nullptr;
    file->offsets_.push_back(file->offsets_.back() + entry.payload_size);
  }
  return file->size() == size ? file : nullptr;
}

std::shared_ptr<IndexFile> IndexFile::open(const std::string& path) {
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = stream.tellg();
  std::shared_ptr<IndexFile> file = parse(stream.seekg(0), size);
  if (file) file->path_ = path;
  return file;
}

std::shared_ptr<IndexFile> IndexFile::from_bytes(std::string bytes) {
  std::istringstream stream(bytes);
  std::shared_ptr<IndexFile> file = parse(stream, bytes.size());
  if (file) file->bytes_ = std::move(bytes);
  return file;
}

void IndexFile::keep_in_memory() {
  if (!bytes_.empty()) return;
  bytes_.resize(size());
  std::ifstream(path_, std::ios::binary).read(bytes_.data(), std::ssize(bytes_));
}

void IndexFile::keep_open() {
  if (bytes_.empty() && !kept_) kept_.reset(std::fopen(path_.c_str(), "rbe"));
}

std::string IndexFile::read_part(size_t entry, ByteRange part) const {
  const uint64_t size = entries_[entry].payload_size;
  if (part.offset > size || part.size > size - part.offset) throw IndexDamaged(path_);
  const uint64_t offset = offsets_[entry] + part.offset;
  if (!bytes_.empty()) return bytes_.substr(offset, part.size);
  const decltype(kept_) opened(kept_ ? nullptr : std::fopen(path_.c_str(), "rbe"), std::fclose);
  std::FILE* file = kept_ ? kept_.get() : opened.get();
  std::string bytes(part.size, '\0');
  if (file == nullptr ||
      pread(fileno(file), bytes.data(), part.size, static_cast<off_t>(offset)) != std::ssize(bytes))
    throw IndexDamaged(path_);
  return bytes;
}

std::string_view PayloadReader::read(const EntryRef& entry) {
  constexpr uint64_t kAhead = uint64_t{128} << 10;
  const IndexFile& file = *entry.file;
  const uint64_t offset = file.offsets_[entry.number];
  const uint64_t size = entry->payload_size;
  std::string_view payload = file.bytes_;
  if (!payload.empty()) {
    payload = payload.substr(offset, size);
  } else {
    if (std::exchange(open_, entry.file) != entry.file) {
      stream_ = std::ifstream(file.path_, std::ios::binary);
      ahead_.clear();
    }
    if (offset < offset_ || offset + size > offset_ + ahead_.size()) {
      ahead_.resize(std::min(std::max(size, kAhead), file.size() - offset));
      offset_ = offset;
      if (!stream_.seekg(static_cast<std::streamoff>(offset))
               .read(ahead_.data(), std::ssize(ahead_)))
        throw IndexDamaged(file.path_);
    }
    payload = std::string_view(ahead_).substr(offset - offset_, size);
  }
  if (fingerprint(payload) != entry->payload_checksum) throw IndexDamaged(file.path_);
  return payload;
}

std::span<const StoredBlock> PayloadReader::blocks(const EntryRef& entry) {
  const std::string_view payload = read(entry);
  blocks_.resize(payload.size() / sizeof(StoredBlock));
  payload.copy(reinterpret_cast<char*>(blocks_.data()), blocks_.size() * sizeof(StoredBlock));
  uint64_t bytes = 0;
  uint64_t lines = 0;
  uint64_t rows = 0;
  bool sound = payload.size() % sizeof(StoredBlock) == 0;
  for (const StoredBlock& block : blocks_) {
    // Every row takes at least a byte.
    sound &= block.rows - 1 < std::min<uint32_t>(block.bytes, UINT16_MAX);
    bytes += block.bytes;
    lines += block.lines;
    rows += block.rows;
  }
  const bool fills =
      blocks_.empty() || (bytes == entry->end - entry->begin && lines == entry->lines);
  if (!sound || !fills || rows != entry->rows) throw IndexDamaged(entry.file->path());
  return blocks_;
}

}  // namespace rowcast
