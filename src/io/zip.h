// Lists a zip archive, and presents its members as gzip files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/archive_member.h"
#include "io/input.h"

namespace rowcast {

/// Each member's offset points at its local header.
std::vector<ArchiveMember> list_zip(RangeReader& file, uint64_t size, const std::string& name);

/// Where the member's data starts, after its local header.
uint64_t zip_data_offset(RangeReader& file, uint64_t size, const ArchiveMember& member,
                         const std::string& name);

/// Presents a member as a complete file. A stored or deflated member gets a gzip header and
/// trailer, so that it is checked against its CRC and gets seek points like any gzip file.
class MemberBytes {
 public:
  /// The member's offset must point at its data.
  explicit MemberBytes(const ArchiveMember& member);

  [[nodiscard]] uint64_t size() const { return head_.size() + body_size_ + tail_.size(); }
  /// The range of the archive that `range` of this file needs.
  [[nodiscard]] ByteRange in_archive(ByteRange range) const;
  void read(RangeReader& archive, ByteRange range, char* to) const;

 private:
  /// How many of this file's bytes before `offset` come from the archive.
  [[nodiscard]] uint64_t own_before(uint64_t offset) const;

  uint64_t offset_;
  uint64_t own_size_;
  uint64_t body_size_;
  bool is_stored_;
  std::string head_;
  std::string tail_;
};

}  // namespace rowcast
