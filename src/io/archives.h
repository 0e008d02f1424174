// Expands inputs into *tables*: the files to read, including those inside zip and tar archives.
#pragma once

#include <string>
#include <vector>

#include "io/archive_member.h"
#include "io/decompress.h"

namespace rowcast {

struct TableSet {
  Inputs inputs;
  std::vector<size_t> counts;        ///< How many tables each original input gave.
  bool differ_from_earlier = false;  ///< See Standing::was_read.
  std::string left_out;  ///< A warning that names the files that were left out, or empty.
};

/// An archive is recognised by its first bytes. If there are more than a few inputs, only those
/// named like archives are checked, so that a pass over many files starts at once. Inputs that are
/// `ruled_out` are not opened, and give no table.
TableSet tables_in(const Inputs& inputs, bool wants_earlier_files = false,
                   const std::vector<bool>& ruled_out = {});

/// What another process needs to open a table, without listing its archive again.
struct TablePlace {
  std::string address;                          ///< The file's, or its archive's.
  std::optional<ArchiveMember> member;          ///< Set if the table is in an archive.
  Compression compression = Compression::none;  ///< The codec around a tar archive.
};

/// `table` must be one of a TableSet's inputs.
TablePlace place_of(const Input& table);
Inputs tables_at(std::span<const TablePlace> places);

}  // namespace rowcast
