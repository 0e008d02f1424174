#include "io/standing.h"

#include <fnmatch.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/text.h"

namespace rowcast {
namespace {

bool is_marker(std::string_view name) {
  if (name.starts_with('.') || name.ends_with("_$folder$")) return true;
  // rowcast's own index, stored beside the data.
  if (name.find(".rowcast-") != std::string_view::npos) return true;
  return name.starts_with('_') &&
         is_named_like(name, {"_SUCCESS", "_temporary", "_committed_*", "_started_*", "_metadata",
                              "_common_metadata", "_delta_log", "_spark_metadata", "__MACOSX",
                              "__pycache__"});
}

// In an archive, the earlier files (see Standing::was_read) exclude these names too.
bool is_document(std::string_view name) {
  return is_named_like(
      name, {"readme", "readme.txt", "licen[sc]e", "licen[sc]e.txt", "*.md", "*.pdf", "*.html"});
}

bool is_sidecar(std::string_view name) {
  for (const char* usual : {".csv", ".tsv", ".jsonl", ".gz", ".zst"}) {
    if (name.ends_with(usual)) return false;
  }
  return is_document(name) || is_named_like(name, {"copying",
                                                   "notice",
                                                   "changelog",
                                                   "citation.*",
                                                   "*.rst",
                                                   "*.names",
                                                   "dataset_info.json",
                                                   "dataset_infos.json",
                                                   "dataset_dict.json",
                                                   "dataset-metadata.json",
                                                   "datapackage.json",
                                                   "md5sum*",
                                                   "sha*sums",
                                                   "sha*sums.txt",
                                                   "checksums*",
                                                   "*.md5",
                                                   "*.sha1",
                                                   "*.sha256",
                                                   "*.crc",
                                                   "*.py",
                                                   "*.ipynb",
                                                   "*.sh",
                                                   "*.yaml",
                                                   "*.yml",
                                                   "*.docx",
                                                   "*.png",
                                                   "*.jpg",
                                                   "*.jpeg",
                                                   "*.svg",
                                                   "thumbs.db",
                                                   "desktop.ini"});
}

bool was_hidden(std::string_view name) {
  return name.find_first_of("._") == 0 || name.find(".rowcast-") != std::string_view::npos;
}

}  // namespace

Standing Standing::within(Standing outer) const {
  return {std::max(left_out, outer.left_out), was_read && outer.was_read};
}

Standing standing_of(std::string_view name, bool is_folder) {
  const bool was_read = !was_hidden(name);
  if (is_marker(name)) return {LeftOut::marker, was_read};
  const bool is_partition = is_folder && name.find('=') != std::string_view::npos;
  if (name.starts_with('_') && !is_partition) return {LeftOut::underscore, was_read};
  return {!is_folder && is_sidecar(name) ? LeftOut::sidecar : LeftOut::no, was_read};
}

Standing standing_of(std::string_view name, bool is_folder, std::string_view pattern) {
  const LeftOut left_out = standing_of(name, is_folder).left_out;
  const bool is_spelt_out = was_hidden(pattern) && !pattern.starts_with("**");
  const bool is_wanted = left_out == LeftOut::underscore
                             ? is_spelt_out || !is_folder
                             : is_spelt_out && left_out != LeftOut::sidecar;
  return {is_wanted ? LeftOut::no : left_out};
}

Standing standing_in_archive(std::string_view path) {
  Standing standing;
  for (size_t end = 0; end != std::string_view::npos; path.remove_prefix(end + 1)) {
    end = path.find('/');
    const std::string_view name = path.substr(0, end);
    const bool is_folder = end != std::string_view::npos;
    if (name != "." && name != "..") standing = standing_of(name, is_folder).within(standing);
    if (!is_folder) standing.was_read &= !is_document(name);
  }
  return standing;
}

void leave_out_duplicates(std::span<Listed* const> files) {
  std::unordered_map<std::string_view, Listed*> kept;
  for (Listed* file : files) {
    if (file->target.empty() || !file->standing.is_read()) continue;
    Listed*& other = kept.try_emplace(file->target, file).first->second;
    if (other == file) continue;
    Listed* loser = other->is_linked && !file->is_linked ? std::exchange(other, file) : file;
    loser->standing.left_out = LeftOut::duplicate;
  }
}

bool is_named_like(std::string_view path, std::initializer_list<std::string_view> patterns) {
  const std::string name(path.substr(path.rfind('/') + 1));
  // fnmatch is slow, and most names lack even the pattern's first plain characters.
  const auto may_match = [&](std::string_view pattern) {
    pattern.remove_prefix(pattern.starts_with('*') ? 1 : 0);
    const auto is_plain = [](char c) { return c != '*' && c != '['; };
    const std::string_view plain(pattern.begin(), std::ranges::find_if_not(pattern, is_plain));
    return !std::ranges::search(name, plain, {}, to_lower, to_lower).empty();
  };
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return may_match(pattern) && fnmatch(pattern.begin(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

}  // namespace rowcast
