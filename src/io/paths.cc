// Files and pipes by path. Files are read, not mapped: a mapped file that shrinks kills the
// process.
#include <fcntl.h>
#include <glob.h>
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
  if (S_ISDIR(status.st_mode)) {
    throw FileError(path, "this is a folder; name its files with a glob, as in " + path + "/*.csv",
                    EISDIR);
  }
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

  void prefetch(std::span<const ByteRange> ranges) override {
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

class PipeSource : public Source, Descriptor {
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

  std::optional<FileVersion> version() override { return version_of(status_of(name())); }

  std::shared_ptr<RangeReader> open_ranges(const FileVersion& version) override {
    return std::make_shared<FileRanges>(name(), version);
  }

  [[nodiscard]] std::string lasting_name() const override {
    std::error_code ignored;
    return name().starts_with('/') ? name() : std::filesystem::absolute(name(), ignored).string();
  }
};

// Files such as those under /proc have text, and a size of 0.
bool hides_its_size(const std::string& path, const struct stat& status) {
  char byte = 0;
  return status.st_size == 0 && PipeSource(path).read(&byte, 1) == 1 &&
         status_of(path).st_size == 0;
}

std::vector<std::string> expand(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);  // By bytes: the locale must not change the order of rows.
  return paths;
}

}  // namespace

std::shared_ptr<Input> path_input(const std::string& path) {
  const struct stat status = status_of(path);
  if (S_ISREG(status.st_mode) && !hides_its_size(path, status))
    return std::make_shared<FileInput>(path);
  return stream_input(path, false, [path] { return std::make_unique<PipeSource>(path); });
}

Inputs path_inputs(const std::vector<std::string>& patterns) {
  struct Named {
    std::string path;
    const std::string* glob = nullptr;
  };
  std::vector<Named> named;
  const auto no_match = [](const std::string& glob) {
    return FileError(glob, "no file matches this pattern", ENOENT);
  };
  for (const std::string& pattern : patterns) {
    if (pattern.find_first_of("*?[") == std::string::npos || access(pattern.c_str(), F_OK) == 0) {
      named.push_back({pattern});
      continue;
    }
    const size_t known = named.size();
    for (std::string& path : expand(pattern)) named.push_back({std::move(path), &pattern});
    if (named.size() == known) throw no_match(pattern);
  }
  Inputs inputs(named.size());
  parallel_for(named.size(), threads_for_looking(named.size(), usable_cores()), [&](size_t i) {
    try {
      inputs[i] = path_input(named[i].path);
    } catch (const FileError& error) {
      if (named[i].glob == nullptr || error.code() != EISDIR) throw;
    }
  });
  for (size_t i = 0, matches = 0; i < named.size(); ++i) {
    matches += inputs[i] ? 1 : 0;
    if (i + 1 < named.size() && named[i + 1].glob == named[i].glob) continue;
    if (std::exchange(matches, 0) == 0) throw no_match(*named[i].glob);
  }
  std::erase(inputs, nullptr);
  return inputs;
}

}  // namespace rowcast
