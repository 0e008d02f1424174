// Cuts a set of files into shards of about equal size, between records.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reader/shard.h"

namespace rowcast {

struct Cutting {
  size_t count = 1;
  uint64_t least_file = 0;  ///< Smaller files stay whole.
  std::string index_folder;
  /// If set, this runs `scan_for_cuts` in another process and returns the result, so that this
  /// process need not read the files. Up to `helpers` threads call it at once.
  std::function<std::string(const std::string& shard, const std::string& request)> scan;
  size_t helpers = 0;
};

/// At most `count` shards, in file order, as `pack_shard` gives them.
///
/// A cut moves to the edge of a file if one is near. Otherwise a file whose lines are its records
/// is cut at a line end, and any other at a block of its index, which is made if it is not stored.
std::vector<std::string> cut_into_shards(FileSet& files, const Cutting& cutting);

/// An extent for the whole of each file, in its current version. An input that already has an
/// extent keeps it.
std::vector<FileExtent> whole_extents(const FileSet& files);

/// The other process's side of Cutting::scan. `files` holds the shard that it was given.
std::string scan_for_cuts(const FileSet& files, std::string_view request);

}  // namespace rowcast
