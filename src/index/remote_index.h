// An index folder in a bucket. Its files are copied to the user's cache, and used from there.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "index/index.h"

namespace rowcast {

/// Fetches the index files at `address` that have entries for these files. With no cache they are
/// held in memory.
std::vector<std::shared_ptr<IndexFile>> copy_remote_index(const std::string& address,
                                                          std::span<const Index::File> files,
                                                          const std::optional<IndexFolder>& cache);

/// The address of a file in that folder.
std::string address_in(const std::string& address, std::string_view name);

}  // namespace rowcast
