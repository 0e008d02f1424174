// Where bytes come from: files, pipes, and whatever a binding supplies.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/standing.h"

namespace rowcast {

/// A sequential stream of bytes. Only one thread at a time may use it.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Reads at least one byte, or none at the end.
  virtual size_t read(char* to, size_t size) = 0;
  /// Whether a read would return within this time. Only a pipe can return false.
  virtual bool ready(int /*milliseconds*/) { return true; }

  /// Reads `size` bytes, or fewer at the end.
  size_t read_fully(char* to, size_t size);
  /// Skips `size` bytes. Returns false if the source ends first.
  bool discard(uint64_t size);
};

struct ByteRange {
  uint64_t offset = 0;
  size_t size = 0;
};

/// Bounds what one pass fetches ahead from remote files.
struct ReadAhead;
std::shared_ptr<ReadAhead> make_read_ahead();

/// Random access to one version of a file. Several threads may use it at once.
class RangeReader {
 public:
  virtual ~RangeReader() = default;
  /// Reads the ranges in full, and writes them end to end at `to`. Throws if the file has changed.
  virtual void read(std::span<const ByteRange> ranges, char* to) = 0;
  /// Hints that these ranges will each be read once, soon and in about this order.
  virtual void prefetch(std::span<const ByteRange> /*ranges*/,
                        const std::shared_ptr<ReadAhead>& /*bound*/) {}
  /// Starts to fetch a range of a remote file at once, outside the ReadAhead's bound.
  virtual void request(ByteRange /*range*/) {}
  /// Promises that the caller verifies all that it reads against checksums, so a store need not be
  /// asked after each read whether the file has changed. Call it before any read.
  virtual void rely_on_checksums() {}
  /// Whether the byte is known to be in memory already.
  virtual bool is_cached(uint64_t /*offset*/) { return false; }

  void read_at(uint64_t offset, size_t size, char* to) {
    const ByteRange range{offset, size};
    read({&range, 1}, to);
  }
};

/// Reads [begin, end) in order. Bytes before `likely_end` are requested ahead.
std::unique_ptr<ByteSource> read_through(std::shared_ptr<RangeReader> ranges, uint64_t begin,
                                         uint64_t end, uint64_t likely_end = 0);

/// Tells one version of a file from another.
struct FileVersion {
  uint64_t size = 0;
  uint64_t modified = 0;  ///< In nanoseconds since 1970, as is `changed`.
  uint64_t inode = 0;
  uint64_t changed = 0;  ///< The ctime, which also changes with permissions and links.

  bool operator==(const FileVersion&) const = default;
};

/// `peek` buffers what it reads from a stream, so that the stream can be opened again.
enum class Access : uint8_t { peek, consume };

struct Archive;
struct Extent;

/// Either a file that can seek, with `version` and `open_ranges`, or a stream, with `open_stream`.
class Input {
 public:
  explicit Input(std::string name) : name_(std::move(name)) {}
  virtual ~Input() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The absolute path, or a URL's address (see stores.h).
  [[nodiscard]] virtual std::string location() const { return name_; }
  [[nodiscard]] virtual bool is_stream() const { return false; }
  /// Returns nullopt for a stream. Throws if the file does not exist.
  virtual std::optional<FileVersion> version() { return std::nullopt; }
  virtual std::shared_ptr<RangeReader> open_ranges(const FileVersion& version);
  virtual std::unique_ptr<ByteSource> open_stream(Access access);
  /// Whether it calls into Python, so that only the caller's thread may read it.
  [[nodiscard]] virtual bool is_foreign() const { return false; }
  /// Whether reads wait for a network. If so, `open_ranges`, `prefetch` and `request` never block.
  [[nodiscard]] virtual bool is_remote() const { return false; }
  /// Whether reading backwards may decompress from the start again, as in a compressed tar.
  [[nodiscard]] virtual bool is_forward_only() const { return false; }
  /// Whether it is a zip member that is presented as a gzip file.
  [[nodiscard]] virtual bool is_zipped() const { return false; }
  /// A name that stays the same from one process to the next. Empty if there is none.
  [[nodiscard]] virtual std::string lasting_name() const { return {}; }

  Standing standing;
  std::shared_ptr<const Extent> extent;  ///< Set if the input belongs to a shard.
  // `tables_in` uses these two.
  /// Unset until the file is checked, and null if it is not an archive.
  std::optional<std::shared_ptr<Archive>> archive;
  std::string wanted_tables;  ///< A glob of an archive's members, or empty for all.

 private:
  std::string name_;
};

using Inputs = std::vector<std::shared_ptr<Input>>;

/// A file, a named pipe, or tables in an archive, as in "a.zip/train*". Throws if there is none.
std::shared_ptr<Input> path_input(const std::string& path);

/// Expands each pattern: a file gives itself, a folder the files below it, and anything else its
/// sorted matches as a glob. The result includes files that are left out, so check `standing`.
Inputs path_inputs(const std::vector<std::string>& patterns);

/// Text from which `inputs_at` reopens the input, with its name and standing, in any process and
/// working directory.
std::string address_of(const Input& input);
Inputs inputs_at(const std::vector<std::string_view>& addresses);

/// An input that can be read only once. `open` is called at the first read.
std::shared_ptr<Input> stream_input(std::string name, bool foreign,
                                    std::function<std::unique_ptr<ByteSource>()> open);

/// A binding's callbacks for a seekable file object. Both throw on failure.
struct ForeignFile {
  std::function<FileVersion()> version;
  std::function<size_t(uint64_t offset, char* to, size_t size)> read;
};

std::shared_ptr<Input> foreign_input(std::string name, ForeignFile file);

/// How many threads to stat or peek at this many files with. A few files need no extra thread.
size_t threads_for_looking(size_t files, size_t threads);
/// The same for given inputs. Remote files mostly wait, so `threads` does not limit them.
size_t threads_for_looking(const Inputs& inputs, size_t threads);
inline constexpr size_t kThreadsForRemoteFiles = 32;

[[noreturn]] void throw_changed(const std::string& name);

}  // namespace rowcast
