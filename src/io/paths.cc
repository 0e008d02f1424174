// Files and pipes by path. Files are read, not mapped: a mapped file that shrinks kills the
// process.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/cores.h"
#include "base/executor.h"
#include "base/interrupts.h"
#include "io/globs.h"
#include "io/input.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

[[noreturn]] void throw_system(const std::string& path, int code = errno) {
  throw FileError(path, std::generic_category().message(code), code);
}

FileVersion version_of(const struct stat& status) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
  };
  return {static_cast<uint64_t>(status.st_size), nanoseconds(status.st_mtim), status.st_ino,
          nanoseconds(status.st_ctim)};
}

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (path.find('\0') != std::string::npos) throw_system(path, EINVAL);
  if (stat(path.c_str(), &status) != 0) throw_system(path);
  if (S_ISDIR(status.st_mode)) throw_system(path, EISDIR);
  return status;
}

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer and could not be interrupted.
  explicit Descriptor(std::string name) : path(std::move(name)) {
    while ((file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0) {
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
  FileRanges(std::string name, const FileVersion& version)
      : Descriptor(std::move(name)), version_(version) {}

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
    // After the reads, so that no byte of a changed file is ever used.
    struct stat status{};
    if (fstat(file, &status) != 0) throw_system(path);
    FileVersion now = version_of(status);
    now.changed = version_.changed;
    if (now != version_) throw_changed(path);
  }

  void prefetch(std::span<const ByteRange> ranges,
                const std::shared_ptr<ReadAhead>& /*bound*/) override {
    // Linux cuts each call to the device's read-ahead, which is this much by default.
    constexpr size_t kStep = size_t{128} << 10;
    for (const auto& [offset, size] : ranges) {
      for (size_t done = 0; done < size; done += kStep) {
        posix_fadvise(file, static_cast<off_t>(offset + done),
                      static_cast<off_t>(std::min(kStep, size - done)), POSIX_FADV_WILLNEED);
      }
    }
  }

  bool is_cached(uint64_t offset) override {
    char byte = 0;
    const iovec to{&byte, 1};
    return preadv2(file, &to, 1, static_cast<off_t>(offset), RWF_NOWAIT) == 1;
  }

 private:
  FileVersion version_;
};

class PipeSource : public ByteSource, Descriptor {
 public:
  using Descriptor::Descriptor;

  size_t read(char* to, size_t size) override {
    while (!ended_) {
      while (!ready(InterruptCheck::kInterval.count())) InterruptCheck::check();
      const ssize_t count = ::read(file, to, size);
      if (count > 0) return count;
      if (count < 0 && errno != EINTR && errno != EAGAIN) throw_system(path);
      ended_ = count == 0;
    }
    return 0;
  }

  bool ready(int milliseconds) override {
    pollfd wanted{.fd = file, .events = POLLIN};
    if (ended_ || poll(&wanted, 1, milliseconds) > 0) return true;
    // A pipe reopened through /dev/fd after its writer has gone never reports the hang-up.
    return path.starts_with("/dev/") && has_no_writer();
  }

 private:
  [[nodiscard]] bool has_no_writer() const {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    const bool ended = tee(file, ends[1], 1, SPLICE_F_NONBLOCK) == 0;
    close(ends[0]);
    close(ends[1]);
    return ended;
  }

  bool ended_ = false;
};

class FileInput : public Input {
 public:
  using Input::Input;

  std::optional<FileVersion> version() override { return version_of(status_of(path())); }

  std::shared_ptr<RangeReader> open_ranges(const FileVersion& version) override {
    return std::make_shared<FileRanges>(path(), version);
  }

  [[nodiscard]] std::string lasting_name() const override {
    std::error_code ignored;
    return name().starts_with('/') ? path() : std::filesystem::absolute(path(), ignored).string();
  }

 private:
  [[nodiscard]] std::string path() const {
    return name().substr(0, name().size() - wanted_tables.size() - (wanted_tables.empty() ? 0 : 1));
  }
};

// Files such as those under /proc have text, and a size of 0.
bool hides_its_size(const std::string& path, const struct stat& status) {
  char byte = 0;
  return status.st_size == 0 && PipeSource(path).read(&byte, 1) == 1 &&
         status_of(path).st_size == 0;
}

// The size of the start of `path` that names a file, if the path goes on after it.
std::optional<size_t> file_on_the_way(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 || errno != ENOTDIR) return std::nullopt;
  for (size_t end = path.find('/', 1); end < path.size() - 1; end = path.find('/', end + 1)) {
    if (stat(path.substr(0, end).c_str(), &status) == 0 && S_ISREG(status.st_mode)) return end;
  }
  return std::nullopt;
}

Inputs inputs_at(const std::vector<std::string>& paths) {
  Inputs inputs(paths.size());
  parallel_for(paths.size(), threads_for_looking(paths.size(), usable_cores()), [&](size_t i) {
    try {
      inputs[i] = path_input(paths[i]);
    } catch (const FileError& error) {
      if (error.code() != EISDIR) throw;
    }
  });
  return inputs;
}

Inputs files_at(const std::vector<std::string>& paths) {
  Inputs inputs = inputs_at(paths);
  std::erase(inputs, nullptr);
  return inputs;
}

}  // namespace

std::shared_ptr<Input> path_input(const std::string& path) {
  try {
    const struct stat status = status_of(path);
    if (S_ISREG(status.st_mode) && !hides_its_size(path, status))
      return std::make_shared<FileInput>(path);
    return stream_input(path, false, [path] { return std::make_unique<PipeSource>(path); });
  } catch (const FileError& error) {
    const std::optional<size_t> end =
        error.code() == ENOTDIR ? file_on_the_way(path) : std::nullopt;
    if (!end) throw;
    auto input = std::make_shared<FileInput>(path);
    input->wanted_tables = path.substr(*end + 1);
    return input;
  }
}

Inputs path_inputs(const std::vector<std::string>& patterns) {
  const auto is_glob = [](const std::string& pattern) {
    return has_wildcard(pattern) && access(pattern.c_str(), F_OK) != 0 && !file_on_the_way(pattern);
  };
  Inputs inputs;
  const auto add = [&](const Inputs& found, const std::string& name, const char* if_none) {
    if (found.empty()) throw FileError(name, if_none, ENOENT);
    inputs.insert(inputs.end(), found.begin(), found.end());
  };
  for (auto at = patterns.begin(); at != patterns.end();) {
    const std::vector<std::string> paths(at, std::find_if(at, patterns.end(), is_glob));
    for (std::shared_ptr<Input>& input : inputs_at(paths)) {
      const std::string& path = *at++;
      if (input) {
        inputs.push_back(std::move(input));
      } else {
        add(files_at(files_below(path)), path,
            "the folder has no file whose name starts with neither . nor _");
      }
    }
    if (at == patterns.end()) break;
    add(files_at(glob_matches(*at)), *at, "no file matches this pattern");
    ++at;
  }
  return inputs;
}

}  // namespace rowcast
