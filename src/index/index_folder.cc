#include "index/index_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <utility>

#include "base/os.h"
#include "base/text.h"

namespace rowcast {
namespace {

constexpr uint64_t kMostCachedBytes = uint64_t{1} << 30;
constexpr size_t kMostCachedFiles = 2000;

}  // namespace

std::optional<IndexFolder> IndexFolder::user_cache() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const auto is_absolute = [](const char* path) { return path != nullptr && path[0] == '/'; };
  if (!is_absolute(cache) && !is_absolute(home)) return std::nullopt;
  IndexFolder folder(is_absolute(cache) ? concat(cache, "/rowcast")
                                        : concat(home, "/.cache/rowcast"));
  folder.is_cache_ = true;
  return folder;
}

std::string IndexFolder::path_of(std::string_view name) const { return concat(path_, '/', name); }

std::vector<IndexFolder::Listed> IndexFolder::list(std::string_view suffix) const {
  std::vector<Listed> files;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(path_, failed), end; !failed && entry != end;
       entry.increment(failed)) {
    const std::string path = path_of(entry->path().filename().native());
    struct stat status{};
    if (!path.ends_with(suffix) || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    files.push_back(
        {path, status.st_ino, static_cast<uint64_t>(status.st_size), os::modified_time(status)});
  }
  std::ranges::sort(files, {}, &Listed::path);
  return files;
}

bool IndexFolder::prepare() const {
  // The XDG specification wants each folder that is made for a cache to be private.
  std::filesystem::path made;
  for (const std::filesystem::path& name : std::filesystem::path(path_))
    mkdir((made /= name).c_str(), is_cache_ ? 0700 : 0777);
  return access(path_of(".").c_str(), W_OK) == 0;
}

bool IndexFolder::publish(std::string_view name,
                          const std::function<void(std::ostream&)>& write) const {
  const std::string path = path_of(name);
  const std::string temporary = concat(path, '.', std::random_device()());
  const std::unique_ptr<const char, int (*)(const char*)> removed(temporary.c_str(), [](auto left) {
    const int cause = errno;
    unlink(left);
    return errno = cause;
  });
  std::ofstream stream(temporary, std::ios::binary);
  if (stream) write(stream);
  stream.close();
  return stream && std::rename(temporary.c_str(), path.c_str()) == 0;
}

void IndexFolder::remove_all(std::string_view prefix) const {
  const std::string start = path_of(prefix);
  for (const Listed& file : list("")) {
    if (file.path.starts_with(start)) unlink(file.path.c_str());
  }
}

void IndexFolder::mark_used(const std::string& path) const {
  if (is_cache_ && path.starts_with(path_)) utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

void IndexFolder::evict_all_but(const std::set<std::string>& used) const {
  if (!is_cache_) return;
  std::vector<Listed> files = list("");
  std::ranges::stable_sort(files, std::greater(), [&](const Listed& file) {
    return std::pair(used.contains(file.path), file.modified);
  });
  uint64_t bytes = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    bytes += files[i].size;
    if ((bytes > kMostCachedBytes || i >= kMostCachedFiles) && !used.contains(files[i].path))
      unlink(files[i].path.c_str());
  }
}

Claims::Claims(const std::string& path, size_t tasks)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)), counts_(tasks, '\0') {}

Claims::~Claims() {
  if (file_ >= 0) close(file_);
}

bool Claims::refresh() {
  std::string counts(counts_.size(), '\0');
  const bool read = pread(file_, counts.data(), counts.size(), 0) >= 0;
  return read && std::exchange(counts_, counts) != counts;
}

// These locks end with their process, and a forked child does not inherit them.
bool Claims::set_lock(size_t task, int type) const {
  // The order of the members differs between systems, so they are set one by one.
  struct flock lock{};
  lock.l_type = static_cast<int16_t>(type);
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(task);
  lock.l_len = 1;
  return fcntl(file_, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool Claims::has_finished(size_t task) const {
  char count = 0;
  return pread(file_, &count, 1, static_cast<off_t>(task)) == 1 && count != counts_[task];
}

bool Claims::claim(size_t task, bool force) {
  if (!set_lock(task, F_WRLCK) && !force) return false;
  if (!has_finished(task)) return true;
  set_lock(task, F_UNLCK);
  return false;
}

void Claims::finish(size_t task) {
  const auto count = static_cast<char>(counts_[task] + 1);
  [[maybe_unused]] const ssize_t written = pwrite(file_, &count, 1, static_cast<off_t>(task));
  set_lock(task, F_UNLCK);
}

}  // namespace rowcast
