// Paths by pattern. They are sorted by their bytes: the locale must not change the order of rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

inline bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

/// As a shell's, where `**` is any number of folders. Throws for a folder that cannot be read.
std::vector<std::string> glob_matches(const std::string& pattern);

/// At any depth, but for the hidden ones.
std::vector<std::string> files_below(const std::string& folder);

}  // namespace rowcast
