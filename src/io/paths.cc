// Files and pipes by path. Files are read, not mapped: a mapped file that shrinks kills the
// process.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/cores.h"
#include "base/executor.h"
#include "base/interrupts.h"
#include "base/os.h"
#include "base/text.h"
#include "io/input.h"
#include "io/listing.h"
#include "io/stores.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_system(const std::string& path, int code = errno) {
  throw FileError(path, std::generic_category().message(code), code);
}

FileVersion version_of(const struct stat& status) {
  return {static_cast<uint64_t>(status.st_size), os::modified_time(status), status.st_ino,
          os::changed_time(status)};
}

// The absolute path is fixed at once, so that a later chdir cannot change which file is read.
struct Path {
  explicit Path(std::string given, const std::string& folder = "")
      : name(std::move(given)), absolute(path_in(folder, name)) {
    std::error_code failed;
    if (!absolute.starts_with('/')) absolute = fs::absolute(absolute, failed);
    if (failed) throw_system(name, name.empty() ? ENOENT : failed.value());
  }

  std::string name;
  std::string absolute;
};

struct stat status_of(const Path& path) {
  struct stat status{};
  if (path.name.find('\0') != std::string::npos) throw_system(path.name, EINVAL);
  if (stat(path.absolute.c_str(), &status) != 0) throw_system(path.name);
  if (S_ISDIR(status.st_mode)) throw_system(path.name, EISDIR);
  return status;
}

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer and could not be interrupted.
  explicit Descriptor(const Path& place) : path(place.name) {
    while ((file = ::open(place.absolute.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0) {
      // A file that a Samba or NFS client has leased opens once the lease is broken.
      if (errno != EWOULDBLOCK && errno != EINTR) throw_system(path);
      InterruptCheck::sleep(std::chrono::milliseconds(10));
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(file); }

 protected:
  const std::string path;
  int file;
};

class FileRanges : public RangeReader, Descriptor {
 public:
  FileRanges(const Path& place, const FileVersion& version)
      : Descriptor(place), version_(version) {}

  void read(std::span<const ByteRange> ranges, char* to) override {
    for (auto [offset, size] : ranges) {
      while (size != 0) {
        const ssize_t count = pread(file, to, size, static_cast<off_t>(offset));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw_system(path);
        if (count == 0) throw_changed(path);
        offset += count;
        to += count;
        size -= count;
      }
    }
    // Check the version after reading, so that no byte of a changed file is ever used.
    struct stat status{};
    if (fstat(file, &status) != 0) throw_system(path);
    FileVersion now = version_of(status);
    now.changed = version_.changed;
    if (now != version_) throw_changed(path);
  }

  void prefetch(std::span<const ByteRange> ranges,
                const std::shared_ptr<ReadAhead>& /*bound*/) override {
    for (const auto& [offset, size] : ranges) os::will_read(file, offset, size);
  }

  bool is_cached(uint64_t offset) override { return os::is_cached(file, offset); }

 private:
  FileVersion version_;
};

class PipeSource : public ByteSource, Descriptor {
 public:
  using Descriptor::Descriptor;

  size_t read(char* to, size_t size) override {
    while (!ended_) {
      while (!ready(InterruptCheck::kInterval.count())) InterruptCheck::check();
      if (early_byte_) {
        *to = std::exchange(early_byte_, std::nullopt).value_or(0);
        return 1;
      }
      const ssize_t count = ::read(file, to, size);
      if (count > 0) return count;
      if (count < 0 && errno != EINTR && errno != EAGAIN) throw_system(path);
      ended_ = count == 0;
    }
    return 0;
  }

  bool ready(int milliseconds) override {
    pollfd wanted{.fd = file, .events = POLLIN};
    if (ended_ || early_byte_ || poll(&wanted, 1, milliseconds) > 0) return true;
    // A pipe that is reopened through /dev/fd after its writer has gone never reports the hang-up
    // to poll. Only a read shows it, and that read may get a byte, which is kept for later.
    if (!path.starts_with("/dev/")) return false;
    char byte = 0;
    const ssize_t count = ::read(file, &byte, 1);
    if (count > 0) early_byte_ = byte;
    return count >= 0;
  }

 private:
  std::optional<char> early_byte_;
  bool ended_ = false;
};

class FileInput : public Input {
 public:
  /// `tables` is what follows the path of an archive.
  explicit FileInput(Path path, const std::string& tables = "")
      : Input(with_tables(path.name, tables)), path_(std::move(path)) {
    wanted_tables = tables;
  }

  std::optional<FileVersion> version() override { return version_of(status_of(path_)); }
  std::shared_ptr<RangeReader> open_ranges(const FileVersion& version) override {
    return std::make_shared<FileRanges>(path_, version);
  }
  [[nodiscard]] std::string location() const override {
    return with_tables(path_.absolute, wanted_tables);
  }
  [[nodiscard]] std::string lasting_name() const override { return path_.absolute; }

 private:
  static std::string with_tables(const std::string& path, const std::string& tables) {
    return tables.empty() ? path : path + '/' + tables;
  }

  Path path_;
};

// Files such as those under /proc have text, but report a size of 0.
bool hides_its_size(const Path& path, const struct stat& status) {
  char byte = 0;
  return status.st_size == 0 && PipeSource(path).read(&byte, 1) == 1 &&
         status_of(path).st_size == 0;
}

// If `path` continues below a regular file, as in "a.zip/train", the length of that file's path.
std::optional<size_t> file_prefix_size(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 || errno != ENOTDIR) return std::nullopt;
  for (size_t end = path.find('/', 1); end < path.size() - 1; end = path.find('/', end + 1)) {
    if (stat(path.substr(0, end).c_str(), &status) == 0 && S_ISREG(status.st_mode)) return end;
  }
  return std::nullopt;
}

// A relative path starts from `folder`, or else from the current one.
std::shared_ptr<Input> input_in(const std::string& folder, const std::string& path) {
  try {
    Path place(path, folder);
    const struct stat status = status_of(place);
    if (S_ISREG(status.st_mode) && !hides_its_size(place, status))
      return std::make_shared<FileInput>(std::move(place));
    return stream_input(path, false, [place] { return std::make_unique<PipeSource>(place); });
  } catch (const FileError& error) {
    const std::string whole = path_in(folder, path);
    const std::optional<size_t> end =
        error.code() == ENOTDIR ? file_prefix_size(whole) : std::nullopt;
    if (!end) throw;
    const size_t own_end = *end - (whole.size() - path.size());
    return std::make_shared<FileInput>(Path(path.substr(0, own_end), folder),
                                       path.substr(own_end + 1));
  }
}

// A file that is left out is not examined, since it may be a pipe or a broken link.
std::shared_ptr<Input> input_for(const std::string& location, Standing standing,
                                 const std::string& folder = "") {
  std::shared_ptr<Input> input = is_url(location) ? remote_input(location)
                                 : standing.is_read()
                                     ? input_in(folder, location)
                                     : std::make_shared<FileInput>(Path(location, folder));
  input->standing = standing;
  return input;
}

std::string real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

// `type` is a dirent's `d_type`. Returns nullopt if that is DT_UNKNOWN and there is no such entry.
std::optional<TreeEntry> entry_of(const std::string& folder, const std::string& name, int type) {
  TreeEntry entry{name, path_in(folder, name), TreeEntry::Kind::file};
  struct stat status{};
  if (type == DT_UNKNOWN) {
    if (lstat(entry.location.c_str(), &status) == 0) {
      type = IFTODT(status.st_mode);
    } else if (errno == ENOENT) {
      return std::nullopt;
    } else {
      throw_system(folder);
    }
  }
  if (type == DT_LNK) {
    entry.target = real_path(entry.location);
    if (stat(entry.location.c_str(), &status) != 0) entry.kind = TreeEntry::Kind::broken_link;
  }
  if (type == DT_DIR || S_ISDIR(status.st_mode)) entry.kind = TreeEntry::Kind::folder;
  return entry;
}

// Uses readdir, since std::filesystem takes twice as long when each partition has its own folder.
std::vector<TreeEntry> list_folder(const std::string& folder, const std::string& only) {
  std::vector<TreeEntry> entries;
  const auto add = [&](const std::string& name, int type) {
    if (std::optional<TreeEntry> entry = entry_of(folder, name, type))
      entries.push_back(std::move(*entry));
  };
  if (!only.empty()) {
    add(only, DT_UNKNOWN);
    return entries;
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> open(opendir(folder.empty() ? "." : folder.c_str()),
                                                 closedir);
  if (!open) throw_system(folder);
  while (true) {
    errno = 0;
    const dirent* const found = readdir(open.get());
    if (found == nullptr) break;
    if (const std::string name = found->d_name; name != "." && name != "..")
      add(name, found->d_type);
  }
  if (errno != 0) throw_system(folder);
  return entries;
}

void add_found(const std::string& root, std::string_view pattern, const std::string& given,
               Inputs& inputs) {
  const TreeEntry top{.location = root, .target = real_path(root.empty() ? "." : root)};
  const std::vector<FoundFile> found = find_files({list_folder, 1}, top, pattern, given);
  const size_t first = inputs.size();
  inputs.resize(first + found.size());
  parallel_for(found.size(), threads_for_looking(found.size(), usable_cores()), [&](size_t i) {
    inputs[first + i] = input_for(found[i].location, found[i].standing);
  });
}

// One input for each path, or null where the path is a folder.
Inputs files_at(std::span<const std::string> paths) {
  Inputs inputs(paths.size());
  parallel_for(paths.size(), threads_for_looking(paths.size(), usable_cores()), [&](size_t i) {
    try {
      inputs[i] = path_input(paths[i]);
    } catch (const FileError&) {
      if (std::error_code ignored; !fs::is_directory(paths[i], ignored)) throw;
    }
  });
  return inputs;
}

// An address with an unusual standing ends with this mark, and a digit for each field of Standing.
constexpr std::string_view kStandingMark{"\0\0", 2};
// In an address, this separates a relative path, which is the input's name, from its base folder.
constexpr std::string_view kNameMark{"\0/", 2};

}  // namespace

std::shared_ptr<Input> path_input(const std::string& path) { return input_in({}, path); }

Inputs path_inputs(const std::vector<std::string>& patterns) {
  const auto is_glob = [](const std::string& pattern) {
    return has_wildcard(pattern) && access(pattern.c_str(), F_OK) != 0 &&
           !file_prefix_size(pattern);
  };
  Inputs inputs;
  for (auto at = patterns.begin(); at != patterns.end(); ++at) {
    for (std::shared_ptr<Input>& input :
         files_at({at, std::find_if(at, patterns.end(), is_glob)})) {
      const std::string& path = *at++;
      input ? inputs.push_back(std::move(input)) : add_found(path, "", path, inputs);
    }
    if (at == patterns.end()) break;
    const size_t start = at->rfind('/', at->find_first_of("*?[\\")) + 1;
    add_found(at->substr(0, start), std::string_view(*at).substr(start), *at, inputs);
  }
  return inputs;
}

std::string address_of(const Input& input) {
  const auto [left_out, was_read] = input.standing;
  const bool is_relative = input.is_stream() && !input.is_foreign();
  std::string location = is_relative ? Path(input.name()).absolute : input.location();
  if (location.starts_with('/') && location.ends_with('/' + input.name()))
    location.insert(location.size() - input.name().size(), kNameMark);
  if (input.standing == Standing()) return location;
  return concat(location, kStandingMark, static_cast<int>(left_out), int{was_read});
}

Inputs inputs_at(const std::vector<std::string_view>& addresses) {
  Inputs inputs(addresses.size());
  parallel_for(inputs.size(), threads_for_looking(inputs.size(), usable_cores()), [&](size_t i) {
    std::string_view address = addresses[i];
    const size_t mark = address.size() - std::min(address.size(), kStandingMark.size() + 2);
    Standing standing;
    if (address.substr(mark).starts_with(kStandingMark)) {
      const auto reason = static_cast<LeftOut>(address[address.size() - 2] - '0');
      standing = {std::min(reason, LeftOut::marker), address.back() == '1'};
      address = address.substr(0, mark);
    }
    const size_t end = address.starts_with('/') ? address.find(kNameMark) : std::string_view::npos;
    inputs[i] = end == std::string_view::npos
                    ? input_for(std::string(address), standing)
                    : input_for(std::string(address.substr(end + kNameMark.size())), standing,
                                std::string(address.substr(0, end)));
  });
  return inputs;
}

}  // namespace rowcast
