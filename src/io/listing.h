// The files that a folder or a glob names, on a disk or in a store.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/standing.h"

namespace rowcast {

/// Joins a folder and a name as std::filesystem does, but much faster.
inline std::string path_in(const std::string& folder, const std::string& name) {
  return folder.empty() || name.starts_with('/')
             ? name
             : folder + (folder.ends_with('/') ? "" : "/") + name;
}

struct TreeEntry {
  enum class Kind : char { file = 'f', folder = 'd', broken_link = 'b' };

  std::string name;
  std::string location;  ///< Its path or address.
  Kind kind = Kind::folder;
  std::string target;  ///< The resolved path, if the entry may be a link.
};

/// A file system to search: the local one, or a store.
struct Tree {
  /// Lists a folder in full, or throws. If `only` is not empty, it may omit all other names.
  std::vector<TreeEntry> (*list)(const std::string& folder, const std::string& only);
  size_t threads;
};

struct FoundFile : Listed {
  std::string location;
};

inline bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

/// The files under `root` that match `pattern`, and the files below each folder that matches. `**`
/// matches any number of folders, and an empty pattern matches the root. Files are sorted by bytes,
/// since the locale must not change the order of rows. If none is to be read, it throws an error
/// that names `shown`.
std::vector<FoundFile> find_files(const Tree& tree, const TreeEntry& root, std::string_view pattern,
                                  const std::string& shown);

}  // namespace rowcast
