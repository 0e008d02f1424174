// The layouts are those of PKWARE's APPNOTE.TXT, section 4.3.
#include "io/zip.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "base/interrupts.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

using Packing = ArchiveMember::Packing;

constexpr size_t kEndSize = 22;
constexpr size_t kLocatorSize = 20;
constexpr size_t kEntrySize = 46;
constexpr size_t kLocalSize = 30;
// Deflate's stored blocks have a header of five bytes.
constexpr uint64_t kStoredText = 0xFFFF;
constexpr uint64_t kStoredBlock = kStoredText + 5;

[[noreturn]] void throw_corrupt(const std::string& name) {
  throw FileError(name, "the zip file is truncated or corrupt; fetch it again");
}

// Reads little-endian fields, and throws if one is out of bounds.
struct Fields {
  [[nodiscard]] std::string_view text(size_t at, size_t size) const {
    if (at > bytes.size() || size > bytes.size() - at) throw_corrupt(name);
    return bytes.substr(at, size);
  }
  [[nodiscard]] uint64_t number(size_t at, size_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, text(at, size).data(), size);
    return value;
  }
  void require(std::string_view signature) const {
    if (!bytes.starts_with(signature)) throw_corrupt(name);
  }

  std::string_view bytes;
  const std::string& name;
};

std::string read_bytes(RangeReader& file, uint64_t file_size, ByteRange range,
                       const std::string& name) {
  if (range.offset > file_size || range.size > file_size - range.offset) throw_corrupt(name);
  std::string bytes(range.size, '\0');
  file.read({&range, 1}, bytes.data());
  return bytes;
}

ByteRange find_directory(RangeReader& file, uint64_t size, const std::string& name) {
  const size_t reach = std::min<uint64_t>(size, 0xFFFF + kEndSize + kLocatorSize);
  const std::string tail = read_bytes(file, size, {size - reach, reach}, name);
  const size_t at = tail.rfind("PK\x05\x06", reach - std::min(reach, kEndSize));
  if (at == std::string::npos) throw_corrupt(name);
  const Fields end{tail, name};
  if (at < kLocatorSize || end.text(at - kLocatorSize, 4) != "PK\x06\x07")
    return {end.number(at + 16, 4), end.number(at + 12, 4)};
  const std::string bytes = read_bytes(file, size, {end.number(at - 12, 8), 56}, name);
  const Fields end64{bytes, name};
  end64.require("PK\x06\x06");
  return {end64.number(48, 8), end64.number(40, 8)};
}

// ZIP64 keeps sizes and offsets of 4 GiB or more in an extra field.
void widen(ArchiveMember& member, const Fields& extra) {
  for (size_t at = 0; at + 4 <= extra.bytes.size(); at += 4 + extra.number(at + 2, 2)) {
    if (extra.number(at, 2) != 1) continue;
    size_t next = at + 4;
    for (uint64_t* field : {&member.text_size, &member.size, &member.offset}) {
      if (*field == UINT32_MAX) *field = extra.number(std::exchange(next, next + 8), 8);
    }
  }
}

Packing packing_of(uint64_t method, uint64_t flags) {
  if ((flags & 1) != 0) return Packing::encrypted;
  if (method == 0) return Packing::stored;
  if (method == 8) return Packing::deflated;
  // These methods are bzip2, zstd and xz, whose data is a complete compressed file.
  return method == 12 || method == 93 || method == 95 ? Packing::whole : Packing::unsupported;
}

std::string little_endian(uint64_t number, size_t size) {
  return {reinterpret_cast<const char*>(&number), size};
}

}  // namespace

std::vector<ArchiveMember> list_zip(RangeReader& file, uint64_t size, const std::string& name) {
  const std::string directory = read_bytes(file, size, find_directory(file, size, name), name);
  std::vector<ArchiveMember> members;
  for (Fields entry{directory, name}; !entry.bytes.empty();) {
    InterruptCheck::check();
    entry.require("PK\x01\x02");
    const size_t name_size = entry.number(28, 2);
    const size_t extra_size = entry.number(30, 2);
    ArchiveMember member;
    member.path = entry.text(kEntrySize, name_size);
    member.offset = entry.number(42, 4);
    member.size = entry.number(20, 4);
    member.packing = packing_of(entry.number(10, 2), entry.number(8, 2));
    member.crc = static_cast<uint32_t>(entry.number(16, 4));
    member.text_size = entry.number(24, 4);
    // Unix and macOS keep the mode in the upper half of the attributes.
    const uint64_t maker = entry.number(5, 1);
    if ((maker == 3 || maker == 19) && S_ISLNK(entry.number(40, 2))) member.link = "";
    widen(member, {entry.text(kEntrySize + name_size, extra_size), name});
    if (member.size > size) throw_corrupt(name);
    entry.bytes.remove_prefix(
        entry.text(0, kEntrySize + name_size + extra_size + entry.number(32, 2)).size());
    if (!member.path.ends_with('/')) members.push_back(std::move(member));
  }
  return members;
}

uint64_t zip_data_offset(RangeReader& file, uint64_t size, const ArchiveMember& member,
                         const std::string& name) {
  const std::string bytes = read_bytes(file, size, {member.offset, kLocalSize}, name);
  const Fields header{bytes, name};
  header.require("PK\x03\x04");
  const uint64_t offset = member.offset + kLocalSize + header.number(26, 2) + header.number(28, 2);
  if (offset + member.size > size) throw_corrupt(name);
  return offset;
}

MemberBytes::MemberBytes(const ArchiveMember& member)
    : offset_(member.offset),
      own_size_(member.size),
      body_size_(member.size),
      is_stored_(member.packing == Packing::stored) {
  if (member.packing == Packing::whole) return;
  head_.assign("\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10);
  if (is_stored_) {
    body_size_ += (own_size_ + kStoredText - 1) / kStoredText * 5;
    tail_.assign("\x01\0\0\xFF\xFF", 5);
  }
  tail_ += little_endian(member.crc, 4) + little_endian(member.text_size, 4);
}

uint64_t MemberBytes::own_before(uint64_t offset) const {
  const uint64_t body = std::min(offset - std::min<uint64_t>(offset, head_.size()), body_size_);
  if (!is_stored_) return body;
  return body / kStoredBlock * kStoredText + std::max<uint64_t>(body % kStoredBlock, 5) - 5;
}

ByteRange MemberBytes::in_archive(ByteRange range) const {
  const uint64_t begin = own_before(range.offset);
  return {offset_ + begin, own_before(range.offset + range.size) - begin};
}

void MemberBytes::read(RangeReader& archive, ByteRange range, char* to) const {
  const uint64_t end = range.offset + range.size;
  // Read the archive's bytes into the end of `to`, then move them forward among the generated ones.
  const ByteRange own = in_archive(range);
  const char* from = to + range.size - own.size;
  archive.read({&own, 1}, to + range.size - own.size);
  for (uint64_t at = range.offset; at < end;) {
    const uint64_t body = at - head_.size();
    std::string made;
    size_t count = std::min(end, head_.size() + body_size_) - at;
    if (at < head_.size()) {
      made = head_.substr(at);
    } else if (body >= body_size_) {
      made = tail_.substr(body - body_size_);
    } else if (is_stored_ && body % kStoredBlock < 5) {
      const uint64_t size = std::min(kStoredText, own_size_ - own_before(at));
      made = little_endian(size << 8 | ~size << 24, 5).substr(body % kStoredBlock);
    } else if (is_stored_) {
      count = std::min<uint64_t>(count, kStoredBlock - body % kStoredBlock);
    }
    if (!made.empty()) {
      count = made.copy(to, end - at);
    } else {
      if (to != from) std::memmove(to, from, count);
      from += count;
    }
    to += count;
    at += count;
  }
}

}  // namespace rowcast
