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

/// The suffixes of a finished index, and of a part that is saved while one is built.
inline constexpr std::string_view kIndexSuffix = ".rowcast-index";
inline constexpr std::string_view kPartSuffix = ".rowcast-part";

/// A folder of index files. A missing, read-only or full one is no error, since an index can be
/// built again.
class IndexFolder {
 public:
  explicit IndexFolder(std::string path) : path_(std::move(path)) {}
  /// Empty if neither XDG_CACHE_HOME nor HOME is an absolute path.
  static std::optional<IndexFolder> user_cache();

  [[nodiscard]] std::string path_of(std::string_view name) const;

  struct Listed {
    std::string path;
    uint64_t inode = 0;
    uint64_t size = 0;
    uint64_t modified = 0;

    bool operator==(const Listed&) const = default;
  };
  /// The files with this suffix, sorted by name.
  [[nodiscard]] std::vector<Listed> list(std::string_view suffix) const;

  /// Creates the folder if need be. Returns whether it is writable, and sets errno if not.
  [[nodiscard]] bool prepare() const;
  /// Writes a file atomically. Returns whether that worked, and sets errno if not.
  bool publish(std::string_view name, const std::function<void(std::ostream&)>& write) const;
  void remove_all(std::string_view prefix) const;

  /// These two keep the user's cache bounded, by evicting the least recently used files. They do
  /// nothing in any other folder.
  void mark_used(const std::string& path) const;
  void evict_all_but(const std::set<std::string>& used) const;

 private:
  std::string path_;
  bool is_cache_ = false;
};

/// Divides tasks among processes through a lock file with one byte for each task. A lock on the
/// byte means that a live process is doing the task, and its value counts how often the task was
/// finished. Where locks do not work, every claim succeeds.
class Claims {
 public:
  Claims(const std::string& path, size_t tasks);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  /// Reads the counts, and returns whether any task was finished since the last call. Call it
  /// before listing the finished work.
  bool refresh();
  /// Fails if another process holds the task, or has finished it since `refresh`. `force` ignores
  /// the holder, for a process that seems stuck.
  bool claim(size_t task, bool force);
  [[nodiscard]] bool has_finished(size_t task) const;
  void finish(size_t task);

 private:
  bool set_lock(size_t task, int type) const;

  int file_;
  std::string counts_;
};

}  // namespace rowcast
