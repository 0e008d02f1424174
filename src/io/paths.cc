// Files and pipes by path. Files are read, not mapped: a mapped file that shrinks kills the
// process.
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/threads.h"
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

class Descriptor : public Source {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer and could not be interrupted.
  explicit Descriptor(std::string name)
      : path(std::move(name)), file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (file < 0) throw_system(path);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() override { close(file); }

 protected:
  const std::string path;
  const int file;
};

class FileSource : public Descriptor {
 public:
  FileSource(std::string name, uint64_t offset, FileVersion version)
      : Descriptor(std::move(name)), offset_(offset), version_(version) {}

  size_t read(char* to, size_t size) override {
    if (checked_ && offset_ >= version_.size) return 0;
    ssize_t count = 0;
    while ((count = pread(file, to, size, static_cast<off_t>(offset_))) < 0) {
      if (errno != EINTR) throw_system(path);
    }
    if (checks_) check_unchanged();
    offset_ += count;
    return count;
  }

  bool seek(uint64_t offset) override {
    offset_ = offset;
    return true;
  }

  void check_reads(bool checks) override { checks_ = checks; }

 private:
  // After a read, so that no byte of a changed file is ever used.
  void check_unchanged() {
    struct stat status{};
    if (fstat(file, &status) != 0) throw_system(path);
    FileVersion now = version_of(status);
    now.changed = version_.changed;
    if (now != version_) throw_changed(path);
    checked_ = true;
  }

  uint64_t offset_;
  FileVersion version_;
  bool checks_ = true;
  bool checked_ = false;
};

class PipeSource : public Descriptor {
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

  std::unique_ptr<Source> open(uint64_t offset, std::optional<FileVersion> version,
                               Access) override {
    return std::make_unique<FileSource>(name(), offset,
                                        version ? *version : version_of(status_of(name())));
  }

  [[nodiscard]] std::string lasting_name() const override {
    std::error_code ignored;
    return std::filesystem::canonical(name(), ignored);
  }
};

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
  if (S_ISREG(status_of(path).st_mode)) return std::make_shared<FileInput>(path);
  return stream_input(path, false, [path] { return std::make_unique<PipeSource>(path); });
}

Inputs path_inputs(const std::vector<std::string>& patterns) {
  Inputs inputs;
  for (const std::string& pattern : patterns) {
    if (pattern.find_first_of("*?[") == std::string::npos || access(pattern.c_str(), F_OK) == 0) {
      inputs.push_back(path_input(pattern));
      continue;
    }
    const size_t known = inputs.size();
    for (const std::string& path : expand(pattern)) {
      try {
        inputs.push_back(path_input(path));
      } catch (const FileError& error) {
        if (error.code() != EISDIR) throw;
      }
    }
    if (inputs.size() == known) throw FileError(pattern, "no file matches this pattern", ENOENT);
  }
  return inputs;
}

}  // namespace rowcast
