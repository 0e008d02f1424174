// Where bytes come from: files, pipes, and whatever a binding supplies.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rowcast {

class Source {
 public:
  virtual ~Source() = default;
  /// Reads at least one byte, or none at the end.
  virtual size_t read(char* to, size_t size) = 0;
  /// Whether a read would return within this time. Only a pipe says no.
  virtual bool ready(int /*milliseconds*/) { return true; }
  /// Returns false if the source cannot.
  virtual bool seek(uint64_t /*offset*/) { return false; }
  /// Whether each read makes sure that the input has not changed. A later one vouches for those
  /// before it, so a caller that holds their bytes until then may save the cost.
  virtual void check_reads(bool /*checks*/) {}

  /// Reads `size` bytes, or fewer at the end.
  size_t read_fully(char* to, size_t size);
  /// Returns false if the end came first.
  bool discard(uint64_t size);
};

/// Tells one version of a file from another.
struct FileVersion {
  uint64_t size = 0;
  uint64_t modified = 0;
  uint64_t inode = 0;
  uint64_t changed = 0;  ///< Also moves when only the permissions or links do.

  bool operator==(const FileVersion&) const = default;
};

/// A look at the start of a pipe keeps what it read, for the next to open it.
enum class Access : uint8_t { peek, consume };

class Input {
 public:
  explicit Input(std::string name) : name_(std::move(name)) {}
  virtual ~Input() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Nothing if the input cannot seek. Throws if it does not exist.
  virtual std::optional<FileVersion> version() = 0;
  /// Reads fail if the input no longer matches `version`.
  virtual std::unique_ptr<Source> open(uint64_t offset, std::optional<FileVersion> version,
                                       Access access) = 0;
  /// Whether it calls into Python, so that only the caller's thread may read it.
  [[nodiscard]] virtual bool is_foreign() const { return false; }
  /// A name that stays the same from one process to the next. Empty if there is none.
  [[nodiscard]] virtual std::string lasting_name() const { return {}; }

 private:
  std::string name_;
};

using Inputs = std::vector<std::shared_ptr<Input>>;

/// A file or a named pipe. Throws if there is none.
std::shared_ptr<Input> path_input(const std::string& path);

/// Each path that exists, and the sorted matches of each other as a glob.
Inputs path_inputs(const std::vector<std::string>& patterns);

/// An input that can be read only once. `open` is called at the first read.
std::shared_ptr<Input> stream_input(std::string name, bool foreign,
                                    std::function<std::unique_ptr<Source>()> open);

/// How a binding reads something that can seek. Both throw on failure.
struct ForeignFile {
  std::function<FileVersion()> version;
  std::function<size_t(uint64_t offset, char* to, size_t size)> read;
  bool lasting = false;
};

std::shared_ptr<Input> foreign_input(std::string name, ForeignFile file);

[[noreturn]] void throw_changed(const std::string& name);

}  // namespace rowcast
