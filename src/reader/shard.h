// A shard: some extents of some files, described so that another process can open them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/extent.h"
#include "order/selection.h"
#include "scan/file_set.h"

namespace rowcast {

/// One of a FileSet's inputs, and the part of it that is wanted.
struct FileExtent {
  size_t file = 0;
  Extent extent;
};

struct OpenShard {
  Inputs inputs;  ///< Each has its extent.
  std::shared_ptr<const Settled> settled;
  Mixture mixture;
};

/// Serialises a shard, in a form that only this release need read. `mixture` counts the set's
/// tables, as they are after archives are expanded.
std::string pack_shard(FileSet& files, std::span<const FileExtent> extents,
                       const Mixture& mixture = {});
/// The inverse of `pack_shard`. It reads no file.
OpenShard open_shard(std::string_view packed);

}  // namespace rowcast
