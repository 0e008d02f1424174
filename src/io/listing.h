// The files that a folder or a glob names, on a disk or in a store.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/standing.h"

namespace rowcast {

/// As std::filesystem would join them, which takes far longer.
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
  std::string target;  ///< Where it leads, if it may be a link.
};

struct Tree {
  /// All of a folder, or it throws. If `only` is not empty, other names may be left out.
  std::vector<TreeEntry> (*list)(const std::string& folder, const std::string& only);
  size_t threads;
};

struct FoundFile : Listed {
  std::string location;
};

inline bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

/// The matches of `pattern` in `root`, where `**` is any number of folders, and all that is in the
/// folders among them. An empty pattern matches the root. They are sorted by their bytes, since the
/// locale must not change the order of rows. Throws, naming `shown`, unless one is to be read.
std::vector<FoundFile> find_files(const Tree& tree, const TreeEntry& root, std::string_view pattern,
                                  const std::string& shown);

}  // namespace rowcast
