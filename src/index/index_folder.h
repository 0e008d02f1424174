// Where index files are kept, and how processes that fill one folder divide the work.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

/// A finished index has the first. Work that is saved on the way to one has the second.
inline constexpr std::string_view kIndexSuffix = ".rowcast-index";
inline constexpr std::string_view kPartSuffix = ".rowcast-part";

/// Nothing here throws for a folder that is missing, read-only or full: an index is a shortcut.
class IndexFolder {
 public:
  explicit IndexFolder(std::string path) : path_(std::move(path)) {}
  /// Nothing if the user has no home.
  static std::optional<IndexFolder> user_cache();

  [[nodiscard]] std::string path_of(std::string_view name) const;

  struct Listed {
    std::string path;
    uint64_t inode = 0;
    uint64_t size = 0;
    uint64_t modified = 0;

    bool operator==(const Listed&) const = default;
  };
  /// The files whose names end so, in the order of their names.
  [[nodiscard]] std::vector<Listed> list(std::string_view suffix) const;

  /// Makes the folder if need be. Returns whether it takes files, or else leaves errno set.
  [[nodiscard]] bool prepare() const;
  /// The file appears whole or not at all. Returns whether it did, or else leaves errno set.
  bool publish(std::string_view name, const std::function<void(std::ostream&)>& write) const;
  void remove_all(std::string_view prefix) const;

  /// These two bound the user's cache, and leave any other folder alone.
  void mark_used(const std::string& path) const;
  void evict_all_but(const std::set<std::string>& used) const;

 private:
  std::string path_;
  bool is_cache_ = false;
};

/// A byte of a file for each task. Its lock says that a live process is at the task, and its value
/// counts how often one has finished it. Where locks do not work, every claim succeeds.
class Claims {
 public:
  Claims(const std::string& path, size_t tasks);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  /// Call it before looking at what is done. Returns whether anything has been since the last call.
  bool look();
  /// False if another process has the task, or has finished it since `look`.
  /// With `force` the first does not count, for one that seems to be stuck.
  bool claim(size_t task, bool force);
  [[nodiscard]] bool has_finished(size_t task) const;
  void finish(size_t task);

 private:
  bool set_lock(size_t task, int type) const;

  int file_;
  std::string counts_;
};

}  // namespace rowcast
