#include "io/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iterator>
#include <optional>

#include "base/executor.h"
#include "base/interrupts.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

using Kind = TreeEntry::Kind;

// A partial match: `next` is the pattern's next component. Past the last one, everything matches.
struct Match {
  size_t next = 0;
  Standing standing;
};

struct Folder {
  FoundFile found;
  std::vector<Match> matches;
  std::vector<std::string> targets;  ///< The resolved paths of this folder and its ancestors.
};

struct Contents {
  std::vector<Folder> folders;
  std::vector<FoundFile> files;
};

// Searches a tree breadth first, and lists the folders of each level in parallel.
class Walk {
 public:
  Walk(const Tree& tree, std::string_view pattern) : tree_(tree) {
    for (const std::filesystem::path& name : std::filesystem::path(pattern)) names_.push_back(name);
    // A trailing slash, as in "logs/*/", matches only folders.
    wants_folders_ = !names_.empty() && names_.back().empty();
    if (wants_folders_) names_.pop_back();
  }

  [[nodiscard]] std::vector<FoundFile> files_in(const TreeEntry& root) const {
    std::vector<Folder> level = {{{{.target = root.target}, root.location}, {}, {root.target}}};
    add(level[0].matches, {});
    std::vector<FoundFile> files;
    while (!level.empty()) {
      std::vector<Contents> contents(level.size());
      parallel_for(level.size(), tree_.threads, [&](size_t i) { contents[i] = look(level[i]); });
      level.clear();
      for (Contents& each : contents) {
        std::ranges::move(each.folders, std::back_inserter(level));
        std::ranges::move(each.files, std::back_inserter(files));
      }
    }
    return files;
  }

 private:
  [[nodiscard]] bool is_literal(size_t at) const {
    return at < names_.size() && !has_wildcard(names_[at]) &&
           names_[at].find('\\') == std::string::npos;
  }
  [[nodiscard]] bool is_deep(size_t at) const { return at == names_.size() || names_[at] == "**"; }

  // An entry that matches in two ways gets the better of the two standings.
  static void merge(Standing& kept, Standing other) {
    kept = {std::min(kept.left_out, other.left_out), kept.was_read || other.was_read};
  }

  void add(std::vector<Match>& matches, Match match) const {
    const auto same = std::ranges::find(matches, match.next, &Match::next);
    same == matches.end() ? matches.push_back(match) : merge(same->standing, match.standing);
    if (match.next + 1 < names_.size() && is_deep(match.next))
      add(matches, {match.next + 1, match.standing});
  }

  // Whether a link leads to an ancestor, and so would be followed for ever.
  static bool is_circular(const Folder& folder, const TreeEntry& entry) {
    const std::string prefix = entry.target.ends_with('/') ? entry.target : entry.target + '/';
    return !entry.target.empty() && std::ranges::any_of(folder.targets, [&](const auto& above) {
      return above == entry.target || above.starts_with(prefix);
    });
  }

  [[nodiscard]] std::optional<Standing> judge(const TreeEntry& entry, size_t at) const {
    const bool is_folder = entry.kind == Kind::folder;
    if (at == names_.size()) return standing_of(entry.name, is_folder);
    if (is_literal(at)) return entry.name == names_[at] ? std::optional(Standing()) : std::nullopt;
    if (fnmatch(names_[at].c_str(), entry.name.c_str(), FNM_PERIOD) != 0) return std::nullopt;
    return standing_of(entry.name, is_folder, names_[at]);
  }

  void visit(const Folder& folder, TreeEntry entry, Contents& contents) const {
    const bool is_folder = entry.kind == Kind::folder;
    std::vector<Match> deeper;
    std::optional<Standing> found;
    for (const auto& [at, outer] : folder.matches) {
      const std::optional<Standing> own = judge(entry, at);
      if (!own || (is_folder && is_deep(at) && is_circular(folder, entry))) continue;
      Standing standing = own->within(outer);
      const bool is_last = at + 1 == names_.size();
      // The earlier files (Standing::was_read) exclude the contents of a folder matched by a glob.
      if (is_folder && is_last && !is_deep(at)) standing.was_read = false;
      if (is_folder && (standing.is_read() || standing.was_read)) {
        add(deeper, {is_deep(at) ? at : at + 1, standing});
        continue;
      }
      if (!is_folder && at != names_.size() && (!is_last || wants_folders_)) {
        if (entry.kind == Kind::file) continue;
        // A broken link may have led to a folder, so report it.
        standing = Standing{LeftOut::broken_link, false}.within(standing);
      }
      found ? merge(*found, standing) : void(found = standing);
    }
    if (deeper.empty() && !found) return;
    const FoundFile& above = folder.found;
    const bool is_link = !entry.target.empty();
    if (!is_link && !above.target.empty()) entry.target = path_in(above.target, entry.name);
    FoundFile file{{above.path + '/' + entry.name, std::move(entry.target),
                    is_link || above.is_linked, found.value_or(Standing())},
                   std::move(entry.location)};
    if (deeper.empty()) return contents.files.push_back(std::move(file));
    std::vector<std::string> targets = folder.targets;
    targets.push_back(file.target);
    contents.folders.push_back({std::move(file), std::move(deeper), std::move(targets)});
  }

  [[nodiscard]] Contents look(const Folder& folder) const {
    InterruptCheck::check();
    const size_t at = folder.matches[0].next;
    std::vector<TreeEntry> entries;
    try {
      entries = tree_.list(folder.found.location,
                           folder.matches.size() == 1 && is_literal(at) ? names_[at] : "");
    } catch (const FileError& error) {
      const bool is_absent = error.code() == ENOENT || error.code() == ENOTDIR;
      const bool matters = std::ranges::any_of(
          folder.matches, [](const Match& match) { return match.standing.is_read(); });
      if (matters && !(is_absent && folder.found.path.empty())) throw;
    }
    Contents contents;
    for (TreeEntry& entry : entries) visit(folder, std::move(entry), contents);
    return contents;
  }

  const Tree& tree_;
  std::vector<std::string> names_;
  bool wants_folders_;
};

}  // namespace

std::vector<FoundFile> find_files(const Tree& tree, const TreeEntry& root, std::string_view pattern,
                                  const std::string& shown) {
  std::vector<FoundFile> files = Walk(tree, pattern).files_in(root);
  std::ranges::sort(files, {}, &Listed::path);
  const auto has_one = [&] {
    return std::ranges::any_of(files, &Standing::is_read, &Listed::standing);
  };
  if (!has_one()) {
    // If every file was left out, fall back to the earlier files, except for markers.
    for (FoundFile& file : files) {
      if (file.standing.was_read && file.standing.left_out != LeftOut::marker) file.standing = {};
    }
  }
  if (!has_one()) {
    throw FileError(shown,
                    pattern.empty()
                        ? "the folder has no file whose name starts with neither . nor _"
                        : "no file matches this pattern",
                    ENOENT);
  }
  if (std::ranges::any_of(files, &Listed::is_linked)) {
    std::vector<Listed*> all;
    all.reserve(files.size());

    for (FoundFile& file : files) all.push_back(&file);
    leave_out_duplicates(all);
  }
  std::erase_if(files, [](const FoundFile& file) {
    return file.standing == Standing{LeftOut::marker, false};
  });
  return files;
}

}  // namespace rowcast
