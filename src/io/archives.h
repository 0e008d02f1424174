// The tables that inputs hold: the files that are read, with those in zip and tar archives.
#pragma once

#include <string>
#include <vector>

#include "io/archive_member.h"
#include "io/decompress.h"

namespace rowcast {

struct TableSet {
  Inputs inputs;
  std::vector<size_t> counts;        ///< How many of them each input gave.
  bool differ_from_earlier = false;  ///< See Standing::was_read.
  std::string left_out;              ///< A warning that names what a guess left out, or empty.
};

/// An archive is known by its first bytes. Among more than a few files, only those with an
/// archive's name are looked into, so that a pass over many can start at once.
/// Inputs that are `ruled_out` are not opened, and give no table.
TableSet tables_in(const Inputs& inputs, bool wants_earlier_files = false,
                   const std::vector<bool>& ruled_out = {});

/// What opens a table again in another process, without listing its archive.
struct TablePlace {
  std::string address;                          ///< Of the file, or of its archive.
  std::optional<ArchiveMember> member;          ///< If it is in an archive.
  Compression compression = Compression::none;  ///< Of a tar.
};

/// For one of a TableSet's inputs.
TablePlace place_of(const Input& table);
Inputs tables_at(std::span<const TablePlace> places);

}  // namespace rowcast
