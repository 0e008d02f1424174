#include "io/archives.h"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>

#include "base/cores.h"
#include "base/executor.h"
#include "base/fork_safe.h"
#include "base/text.h"
#include "io/forward_reader.h"
#include "io/tar.h"
#include "io/zip.h"
#include "rowcast/error.h"

namespace rowcast {

struct Archive {
  FileVersion version;
  std::vector<ArchiveMember> tables;         ///< Their offsets are those of their bytes.
  std::shared_ptr<ForwardReaders> unpacked;  ///< For a compressed tar.
};

namespace {

constexpr size_t kFewFiles = 8;

bool matches_any(const std::string& path, std::initializer_list<const char*> patterns) {
  const char* name = &path[path.rfind('/') + 1];
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return fnmatch(pattern, name, FNM_CASEFOLD) == 0; });
}

class TableRanges : public RangeReader {
 public:
  TableRanges(std::shared_ptr<RangeReader> archive, MemberBytes bytes)
      : archive_(std::move(archive)), bytes_(std::move(bytes)) {}

  void read(std::span<const ByteRange> ranges, char* to) override {
    for (const ByteRange& range : ranges)
      bytes_.read(*archive_, range, std::exchange(to, to + range.size));
  }
  void prefetch(std::span<const ByteRange> ranges,
                const std::shared_ptr<ReadAhead>& bound) override {
    std::vector<ByteRange> own;
    for (const ByteRange& range : ranges) own.push_back(bytes_.in_archive(range));
    archive_->prefetch(own, bound);
  }
  void request(ByteRange range) override { archive_->request(bytes_.in_archive(range)); }
  bool is_cached(uint64_t offset) override {
    return archive_->is_cached(bytes_.in_archive({offset, 1}).offset);
  }

 private:
  std::shared_ptr<RangeReader> archive_;
  MemberBytes bytes_;
};

std::string path_of(const Input& file) {
  const size_t wanted = file.wanted_tables.size();
  return file.name().substr(0, file.name().size() - (wanted == 0 ? 0 : wanted + 1));
}

class TableInput : public Input {
 public:
  TableInput(std::shared_ptr<Input> file, std::shared_ptr<Archive> listed,
             const ArchiveMember& table)
      : Input(concat(path_of(*file), '/', table.name)),
        file_(std::move(file)),
        listed_(std::move(listed)),
        offset_(table.offset),
        bytes_(table) {
    archive = nullptr;
  }

  std::optional<FileVersion> version() override {
    FileVersion version = file_->version().value_or(FileVersion());
    if (version.size != listed_->version.size || version.modified != listed_->version.modified)
      throw FileError(path_of(*file_),
                      "the archive changed after it was listed; make a new reader");
    version.size = bytes_.size();
    return version;
  }
  std::shared_ptr<RangeReader> open_ranges(const FileVersion& /*version*/) override {
    return std::make_shared<TableRanges>(listed_->unpacked
                                             ? listed_->unpacked->open(file_, listed_->version)
                                             : file_->open_ranges(listed_->version),
                                         bytes_);
  }
  [[nodiscard]] bool is_foreign() const override { return file_->is_foreign(); }
  [[nodiscard]] bool is_remote() const override { return file_->is_remote(); }
  [[nodiscard]] bool is_forward_only() const override { return listed_->unpacked != nullptr; }
  [[nodiscard]] std::string lasting_name() const override {
    const std::string own = file_->lasting_name();
    return own.empty() ? own : concat(own, '#', offset_);
  }

 private:
  std::shared_ptr<Input> file_;
  std::shared_ptr<Archive> listed_;
  uint64_t offset_;
  MemberBytes bytes_;
};

void keep_tables(std::vector<ArchiveMember>& members, const Input& file) {
  for (ArchiveMember& member : members) {
    if (member.name.starts_with("./")) member.name.erase(0, 2);
    if (member.name == "[Content_Types].xml" || member.name == "mimetype")
      throw FileError(file.name(),
                      "this is an Excel workbook or the like, not text; export it as CSV");
  }
  const std::string& wanted = file.wanted_tables;
  std::erase_if(members, [&](const ArchiveMember& member) {
    if (member.name == wanted) return false;
    if (!wanted.empty() && fnmatch(wanted.c_str(), member.name.c_str(), FNM_LEADING_DIR) != 0)
      return true;
    return is_hidden(member.name) ||
           matches_any(member.name, {"readme", "readme.txt", "licen[sc]e", "licen[sc]e.txt", "*.md",
                                     "*.pdf", "*.html"});
  });
  if (members.empty())
    throw FileError(
        file.name(),
        wanted.empty() ? "the archive holds no table" : "no table in the archive matches this",
        ENOENT);
  std::ranges::stable_sort(members, {}, &ArchiveMember::name);
  for (const ArchiveMember& member : members) {
    if (member.packing < ArchiveMember::Packing::encrypted) continue;
    throw FileError(
        concat(path_of(file), '/', member.name),
        member.packing == ArchiveMember::Packing::encrypted
            ? "it is encrypted; unpack the archive"
            : "it is a link, or is packed in a way that is not supported; unpack the archive");
  }
}

std::string start_of(ByteSource&& source) {
  std::string start(kTarBlock, '\0');
  start.resize(source.read_fully(start.data(), start.size()));
  return start;
}

std::vector<ArchiveMember> list_compressed_tar(ByteSource&& text, const std::string& name) {
  uint64_t at = 0;
  const auto read = [&](uint64_t offset, std::string& to) {
    return text.discard(offset - std::exchange(at, offset + to.size())) &&
           text.read_fully(to.data(), to.size()) == to.size();
  };
  std::vector<ArchiveMember> members = list_tar(read, name);
  text.discard(UINT64_MAX);  // To its checksum.
  return members;
}

std::shared_ptr<Archive> list_archive(Input& file) {
  Archive archive;
  std::shared_ptr<RangeReader> ranges;
  Compression compression = Compression::none;
  const auto open = [&] {
    return decompress(read_through(ranges, 0, archive.version.size), compression, file.name());
  };
  std::string start;
  try {
    archive.version = file.version().value_or(FileVersion());
    ranges = file.open_ranges(archive.version);
    start = start_of(std::move(*open()));
    compression = compression_of(start);
    if (compression != Compression::none) start = start_of(std::move(*open()));
  } catch (const FileError&) {
    // The pass reports it, when it gets there.
    if (!file.wanted_tables.empty() || file.is_remote()) throw;
    return nullptr;
  }
  const uint64_t size = archive.version.size;
  const bool is_zip = compression == Compression::none &&
                      (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06"));
  if (is_zip) {
    archive.tables = list_zip(*ranges, size, file.name());
  } else if (!is_tar_header(start)) {
    if (!file.wanted_tables.empty()) throw FileError(file.name(), "Not a directory", ENOTDIR);
    return nullptr;
  } else if (compression != Compression::none) {
    archive.tables = list_compressed_tar(std::move(*open()), file.name());
    archive.unpacked = std::make_shared<ForwardReaders>(compression);
  } else {
    const auto read = [&](uint64_t offset, std::string& to) {
      return offset + to.size() <= size && (ranges->read_at(offset, to.size(), to.data()), true);
    };
    archive.tables = list_tar(read, file.name());
  }
  keep_tables(archive.tables, file);
  parallel_for(is_zip ? archive.tables.size() : 0, file.is_remote() ? kThreadsForRemoteFiles : 1,
               [&](size_t i) {
                 archive.tables[i].offset =
                     zip_data_offset(*ranges, size, archive.tables[i], file.name());
               });
  return std::make_shared<Archive>(std::move(archive));
}

std::optional<std::shared_ptr<Archive>> known_archive(const Input& input) {
  const std::scoped_lock lock(fork_safe_mutex<Archive>());
  return input.archive;
}

}  // namespace

Inputs expand_archives(const Inputs& inputs, std::vector<size_t>* counts) {
  Inputs unknown;
  for (const std::shared_ptr<Input>& input : inputs) {
    const std::string& name = input->name();
    const bool may_be = inputs.size() <= kFewFiles || !input->wanted_tables.empty() ||
                        matches_any(name.substr(0, name.find('?')),
                                    {"*.zip", "*.tar", "*.tar.*", "*.t[gbx]z*", "*.tzst"});
    if (may_be && !input->is_stream() && !known_archive(*input)) unknown.push_back(input);
  }
  parallel_for(unknown.size(), threads_for_looking(unknown, usable_cores()), [&](size_t i) {
    std::shared_ptr<Archive> archive = list_archive(*unknown[i]);
    const std::scoped_lock lock(fork_safe_mutex<Archive>());
    if (!unknown[i]->archive) unknown[i]->archive = std::move(archive);
  });
  Inputs expanded;
  for (const std::shared_ptr<Input>& input : inputs) {
    const std::shared_ptr<Archive> archive = known_archive(*input).value_or(nullptr);
    if (counts != nullptr) counts->push_back(archive ? archive->tables.size() : 1);
    if (!archive) {
      expanded.push_back(input);
      continue;
    }
    for (const ArchiveMember& table : archive->tables)
      expanded.push_back(std::make_shared<TableInput>(input, archive, table));
  }
  return expanded;
}

}  // namespace rowcast
