#include "io/globs.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/interrupts.h"
#include "io/input.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

namespace fs = std::filesystem;

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  InterruptCheck::check();
  std::vector<fs::directory_entry> entries;
  std::error_code failed;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, failed), end;
       !failed && entry != end; entry.increment(failed)) {
    entries.push_back(*entry);
  }
  if (failed && failed != std::errc::no_such_file_or_directory &&
      failed != std::errc::not_a_directory)
    throw FileError(folder, failed.message(), failed.value());
  return entries;
}

// Links to folders are followed, but not round in a circle.
bool is_folder_to_enter(const fs::directory_entry& entry) {
  std::error_code ignored;
  if (!entry.is_directory(ignored)) return false;
  if (!entry.is_symlink(ignored)) return true;
  for (fs::path above = fs::absolute(entry, ignored); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, entry, ignored)) return false;
  }
  return true;
}

void match(const fs::path& folder, std::span<const std::string> names,
           std::vector<std::string>& found) {
  if (names.empty()) return found.push_back(folder);
  const std::string& wanted = names[0];
  if (!has_wildcard(wanted) && wanted.find('\\') == std::string::npos) {
    std::error_code failed;
    // What cannot be looked at is kept, for its own error.
    if (fs::exists(folder / wanted, failed) || failed)
      match(folder / wanted, names.subspan(1), found);
    return;
  }
  const bool is_deep = wanted == "**";
  if (is_deep && names.size() > 1) match(folder, names.subspan(1), found);
  for (const fs::directory_entry& entry : entries_of(folder)) {
    const fs::path name = entry.path().filename();
    if (fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (is_deep && is_folder_to_enter(entry)) {
      match(folder / name, names, found);
    } else if (!is_deep || names.size() == 1) {
      match(folder / name, names.subspan(1), found);
    }
  }
}

void add_files_below(const fs::path& folder, std::vector<std::string>& found) {
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (is_hidden(entry.path().filename().native())) continue;
    is_folder_to_enter(entry) ? add_files_below(entry, found) : found.push_back(entry.path());
  }
}

}  // namespace

std::vector<std::string> glob_matches(const std::string& pattern) {
  const fs::path path(pattern);
  const fs::path relative = path.relative_path();
  std::vector<std::string> found;
  match(path.root_path(), std::vector<std::string>(relative.begin(), relative.end()), found);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<std::string> files_below(const std::string& folder) {
  std::vector<std::string> found;
  add_files_below(folder, found);
  std::ranges::sort(found);
  return found;
}

}  // namespace rowcast
