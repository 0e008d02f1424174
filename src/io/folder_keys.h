// Folders named key=value, as Hive, Spark and pyarrow write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

struct FolderKey {
  std::string name;
  std::string value;  ///< Empty if it is missing.
};

/// From the outermost, and unescaped. Of two with one name, the inner counts.
std::vector<FolderKey> folder_keys(std::string_view path);

}  // namespace rowcast
