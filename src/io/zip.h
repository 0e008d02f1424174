// The list of a zip archive, and its members as gzip files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/archive_member.h"
#include "io/input.h"

namespace rowcast {

/// Each member's offset is that of its header.
std::vector<ArchiveMember> list_zip(RangeReader& file, uint64_t size, const std::string& name);

/// Where the bytes after the member's header start.
uint64_t zip_data_offset(RangeReader& file, uint64_t size, const ArchiveMember& member,
                         const std::string& name);

/// A member's bytes, with what makes them a file in their own right. A stored or deflated member
/// becomes a gzip file, and so is checked against its CRC and gets seek points like any other.
class MemberBytes {
 public:
  /// The member's offset is that of its bytes.
  explicit MemberBytes(const ArchiveMember& member);

  [[nodiscard]] uint64_t size() const { return head_.size() + body_size_ + tail_.size(); }
  /// The archive's bytes among these.
  [[nodiscard]] ByteRange in_archive(ByteRange range) const;
  void read(RangeReader& archive, ByteRange range, char* to) const;

 private:
  /// How many of the archive's bytes come before this offset.
  [[nodiscard]] uint64_t own_before(uint64_t offset) const;

  uint64_t offset_;
  uint64_t own_size_;
  uint64_t body_size_;
  bool is_stored_;
  std::string head_;
  std::string tail_;
};

}  // namespace rowcast
