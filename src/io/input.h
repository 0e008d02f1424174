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

/// Bytes from the front, for one thread at a time.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Reads at least one byte, or none at the end.
  virtual size_t read(char* to, size_t size) = 0;
  /// Whether a read would return within this time. Only a pipe says no.
  virtual bool ready(int /*milliseconds*/) { return true; }

  /// Reads `size` bytes, or fewer at the end.
  size_t read_fully(char* to, size_t size);
  /// Returns false if the end came first.
  bool discard(uint64_t size);
};

struct ByteRange {
  uint64_t offset = 0;
  size_t size = 0;
};

/// Bounds what one pass fetches ahead from remote files.
struct ReadAhead;
std::shared_ptr<ReadAhead> make_read_ahead();

/// Bytes from anywhere in one version of a file. Several threads may use it at once.
class RangeReader {
 public:
  virtual ~RangeReader() = default;
  /// Reads the ranges whole, one after another at `to`. Throws if the file has changed.
  virtual void read(std::span<const ByteRange> ranges, char* to) = 0;
  /// Asks for ranges that will each be read once, soon and in about this order.
  virtual void prefetch(std::span<const ByteRange> /*ranges*/,
                        const std::shared_ptr<ReadAhead>& /*bound*/) {}
  /// Starts to fetch a range of a remote file, whatever else is on its way.
  virtual void request(ByteRange /*range*/) {}
  /// Says, before any read, that the caller holds all it reads against checksums. A store then need
  /// not be asked after each read whether the file has changed.
  virtual void rely_on_checksums() {}
  /// Whether the byte is known to be in memory already.
  virtual bool is_cached(uint64_t /*offset*/) { return false; }

  void read_at(uint64_t offset, size_t size, char* to) {
    const ByteRange range{offset, size};
    read({&range, 1}, to);
  }
};

/// The bytes in [begin, end). Those before `likely_end` will probably all be read.
std::unique_ptr<ByteSource> read_through(std::shared_ptr<RangeReader> ranges, uint64_t begin,
                                         uint64_t end, uint64_t likely_end = 0);

/// Tells one version of a file from another.
struct FileVersion {
  uint64_t size = 0;
  uint64_t modified = 0;  ///< In nanoseconds since 1970, as is `changed`.
  uint64_t inode = 0;
  uint64_t changed = 0;  ///< Also moves when only the permissions or links do.

  bool operator==(const FileVersion&) const = default;
};

/// A look at the start of a pipe keeps what it read, for the next to open it.
enum class Access : uint8_t { peek, consume };

struct Archive;
struct Extent;

/// Either a file that can seek, with `version` and `open_ranges`, or a stream, with `open_stream`.
class Input {
 public:
  explicit Input(std::string name) : name_(std::move(name)) {}
  virtual ~Input() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Its absolute path, or its URL with the key of its options.
  [[nodiscard]] virtual std::string location() const { return name_; }
  [[nodiscard]] virtual bool is_stream() const { return false; }
  /// Nothing for a stream. Throws if the file does not exist.
  virtual std::optional<FileVersion> version() { return std::nullopt; }
  virtual std::shared_ptr<RangeReader> open_ranges(const FileVersion& version);
  virtual std::unique_ptr<ByteSource> open_stream(Access access);
  /// Whether it calls into Python, so that only the caller's thread may read it.
  [[nodiscard]] virtual bool is_foreign() const { return false; }
  /// Whether reads wait for a network. Opening its ranges, and asking for some, then never waits.
  [[nodiscard]] virtual bool is_remote() const { return false; }
  /// Whether a read that goes back, or a new reader, starts over from far before.
  [[nodiscard]] virtual bool is_forward_only() const { return false; }
  /// Whether its bytes are a zip's, dressed as a gzip file.
  [[nodiscard]] virtual bool is_zipped() const { return false; }
  /// A name that stays the same from one process to the next. Empty if there is none.
  [[nodiscard]] virtual std::string lasting_name() const { return {}; }

  Standing standing;
  std::shared_ptr<const Extent> extent;  ///< If it belongs to a shard.
  // For `tables_in`.
  std::optional<std::shared_ptr<Archive>> archive;  ///< Null once it is known to be none.
  std::string wanted_tables;                        ///< A glob, or empty for all.

 private:
  std::string name_;
};

using Inputs = std::vector<std::shared_ptr<Input>>;

/// A file, a named pipe, or tables in an archive, as in "a.zip/train*". Throws if there is none.
std::shared_ptr<Input> path_input(const std::string& path);

/// Each file that exists, the files below each folder, and the sorted matches of any other as a
/// glob. Some may be left out: see their standing.
Inputs path_inputs(const std::vector<std::string>& patterns);

/// Text that opens the input again, with its name and standing, in any process and folder.
std::string address_of(const Input& input);
Inputs inputs_at(const std::vector<std::string_view>& addresses);

/// An input that can be read only once. `open` is called at the first read.
std::shared_ptr<Input> stream_input(std::string name, bool foreign,
                                    std::function<std::unique_ptr<ByteSource>()> open);

/// How a binding reads something that can seek. Both throw on failure.
struct ForeignFile {
  std::function<FileVersion()> version;
  std::function<size_t(uint64_t offset, char* to, size_t size)> read;
};

std::shared_ptr<Input> foreign_input(std::string name, ForeignFile file);

/// Threads for a quick look at each of so many files: few are not worth starting any.
size_t threads_for_looking(size_t files, size_t threads);
/// The same for these. A look at a remote file is all waiting, so `threads` does not bound it.
size_t threads_for_looking(const Inputs& inputs, size_t threads);
inline constexpr size_t kThreadsForRemoteFiles = 32;

[[noreturn]] void throw_changed(const std::string& name);

}  // namespace rowcast
