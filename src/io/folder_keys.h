// Folders named key=value, as Hive, Spark and pyarrow write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

struct FolderKey {
  std::string name;
  std::string value;  ///< Empty for a missing value.
};

/// The unescaped keys in a path, outermost first. If a name repeats, the innermost one wins.
std::vector<FolderKey> folder_keys(std::string_view path);

}  // namespace rowcast
