#include "io/archives.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <ranges>
#include <set>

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
  std::vector<ArchiveMember> members;           ///< Their offsets point at their data.
  std::shared_ptr<ForwardReaders> tar_readers;  ///< Set only for a compressed tar.
};

namespace {

namespace fs = std::filesystem;

constexpr size_t kFewFiles = 8;
constexpr size_t kMostNamed = 5;

// Reads one member of an archive as if it were a file.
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

// The archive's own name, without the glob that follows it.
std::string path_of(const Input& file) {
  const size_t wanted = file.wanted_tables.size();
  return file.name().substr(0, file.name().size() - (wanted == 0 ? 0 : wanted + 1));
}

class TableInput : public Input {
 public:
  TableInput(std::shared_ptr<Input> file, std::shared_ptr<Archive> listed,
             const ArchiveMember& table)
      : Input(concat(path_of(*file), '/', table.path)),
        file_(std::move(file)),
        listed_(std::move(listed)),
        member_(table),
        bytes_(table) {
    archive = nullptr;
  }

  [[nodiscard]] TablePlace place() const {
    return {address_of(*file_), member_,
            listed_->tar_readers ? listed_->tar_readers->compression() : Compression::none};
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
    return std::make_shared<TableRanges>(listed_->tar_readers
                                             ? listed_->tar_readers->open(file_, listed_->version)
                                             : file_->open_ranges(listed_->version),
                                         bytes_);
  }
  [[nodiscard]] bool is_foreign() const override { return file_->is_foreign(); }
  [[nodiscard]] bool is_remote() const override { return file_->is_remote(); }
  [[nodiscard]] bool is_zipped() const override {
    return member_.packing != ArchiveMember::Packing::whole;
  }
  [[nodiscard]] bool is_forward_only() const override { return listed_->tar_readers != nullptr; }
  [[nodiscard]] std::string lasting_name() const override {
    const std::string own = file_->lasting_name();
    return own.empty() ? own : concat(own, '#', member_.offset);
  }

 private:
  std::shared_ptr<Input> file_;
  std::shared_ptr<Archive> listed_;
  ArchiveMember member_;
  MemberBytes bytes_;
};

bool is_or_was_read(const ArchiveMember& member) {
  return member.standing.is_read() || member.standing.was_read;
}

// In an archive, a wildcard also matches slashes. fnmatch would still require a folder for "**/",
// so the pattern is tried without each "**/" too.
bool matches_at_any_depth(const std::string& pattern, const std::string& path, size_t at = 0) {
  for (; (at = pattern.find("**/", at)) != std::string::npos; ++at) {
    if (at != 0 && pattern[at - 1] != '/') continue;
    const std::string rest = pattern.substr(at + 3);
    if (matches_at_any_depth(pattern.substr(0, at) + rest, path, at)) return true;
  }
  return fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
}

// Drops the members that the glob does not match, and sets the standing of the rest.
void judge_names(std::vector<ArchiveMember>& members, const Input& file) {
  for (ArchiveMember& member : members) {
    if (member.path.starts_with("./")) member.path.erase(0, 2);
    if (member.path == "[Content_Types].xml" || member.path == "mimetype")
      throw FileError(file.name(),
                      "this is an Excel workbook or the like, not text; export it as CSV");
  }
  const std::string& wanted = file.wanted_tables;
  const auto is_named = [&, folder = wanted + '/'](const ArchiveMember& member) {
    return wanted.empty() || member.path == wanted || member.path.starts_with(folder);
  };
  std::erase_if(members, [&](const ArchiveMember& member) {
    return !is_named(member) && !matches_at_any_depth(wanted, member.path);
  });
  // As on a disk, a name that exists is no pattern, even if it holds [ or *.
  const bool is_pattern = std::ranges::none_of(members, is_named);
  std::vector<Listed*> last_first;
  for (ArchiveMember& member : members | std::views::reverse) {
    if (member.path != wanted) {
      member.standing = standing_in_archive(member.path).within(member.standing);
      member.standing.was_read &=
          wanted.empty() || fnmatch(wanted.c_str(), member.path.c_str(), FNM_LEADING_DIR) == 0;
    }
    if (!is_pattern && !is_named(member)) member.standing.left_out = LeftOut::marker;
    member.target = (fs::path("/") / member.path).lexically_normal();
    last_first.push_back(&member);
  }
  leave_out_duplicates(last_first);
  std::ranges::stable_sort(members, {}, &ArchiveMember::path);
}

// Leaves out links to members that are read anyway. Throws for any other link, for a member that
// cannot be unpacked, and if no table is left.
void judge_links(std::vector<ArchiveMember>& members, const Input& file) {
  std::set<std::string> read;
  for (const ArchiveMember& member : members) {
    if (member.standing.is_read()) read.insert(member.target);
  }
  for (ArchiveMember& member : members) {
    if (!member.standing.is_read()) continue;
    if (member.link) {
      const fs::path target =
          (fs::path(member.target).parent_path() / *member.link).lexically_normal();
      const auto inside = read.lower_bound(target / "");
      if (target != member.target &&
          (read.contains(target) ||
           (inside != read.end() && inside->starts_with((target / "").native())))) {
        member.standing.left_out = LeftOut::duplicate;
        continue;
      }
    }
    if (!member.link && member.packing < ArchiveMember::Packing::encrypted) continue;
    throw FileError(
        concat(path_of(file), '/', member.path),
        member.packing == ArchiveMember::Packing::encrypted
            ? "it is encrypted; unpack the archive"
            : "it is a link, or is packed in a way that is not supported; unpack the archive");
  }
  if (std::ranges::none_of(members, &Standing::is_read, &Listed::standing)) {
    throw FileError(file.name(),
                    file.wanted_tables.empty() ? "the archive holds no table"
                                               : "no table in the archive matches this",
                    ENOENT);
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
  return list_tar(read, name);
}

std::vector<ArchiveMember> list_plain_tar(RangeReader& ranges, uint64_t size,
                                          const std::string& name) {
  // Read in large steps, since each read may be a network request. The zeros that end an archive
  // alone take up to twenty blocks.
  constexpr uint64_t kLeastRead = uint64_t{16} << 10;
  std::string held;
  uint64_t start = 0;
  const auto read = [&](uint64_t offset, std::string& to) {
    if (offset + to.size() > size) return false;
    if (offset + to.size() > start + held.size()) {
      held.resize(std::min(std::max<uint64_t>(to.size(), kLeastRead), size - offset));
      ranges.read_at(start = offset, held.size(), held.data());
    }
    return held.copy(to.data(), to.size(), offset - start) == to.size();
  };
  return list_tar(read, name);
}

// Moves a zip member's offset from its header to its data, and reads a link's target.
void open_zipped(ArchiveMember& member, const std::shared_ptr<RangeReader>& ranges, uint64_t size,
                 const std::string& name) {
  member.offset = zip_data_offset(*ranges, size, member, name);
  if (!member.link || member.packing >= ArchiveMember::Packing::encrypted) return;
  const MemberBytes bytes(member);
  auto packed = read_through(std::make_shared<TableRanges>(ranges, bytes), 0, bytes.size());
  member.link = start_of(std::move(*decompress(std::move(packed), Compression::zip, name)));
}

// Returns null if the file is not an archive.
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
    // The pass reports the error when it reaches this file.
    if (!file.wanted_tables.empty() || file.is_remote()) throw;
    return nullptr;
  }
  const uint64_t size = archive.version.size;
  const bool is_zip = compression == Compression::none &&
                      (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06"));
  if (is_zip) {
    archive.members = list_zip(*ranges, size, file.name());
  } else if (!is_tar_header(start)) {
    if (!file.wanted_tables.empty()) throw FileError(file.name(), "Not a directory", ENOTDIR);
    return nullptr;
  } else if (compression != Compression::none) {
    archive.members = list_compressed_tar(std::move(*open()), file.name());
    archive.tar_readers = std::make_shared<ForwardReaders>(compression);
  } else {
    archive.members = list_plain_tar(*ranges, size, file.name());
  }
  judge_names(archive.members, file);
  parallel_for(is_zip ? archive.members.size() : 0, file.is_remote() ? kThreadsForRemoteFiles : 1,
               [&](size_t i) {
                 if (is_or_was_read(archive.members[i]))
                   open_zipped(archive.members[i], ranges, size, file.name());
               });
  judge_links(archive.members, file);
  return std::make_shared<Archive>(std::move(archive));
}

std::optional<std::shared_ptr<Archive>> known_archive(const Input& input) {
  const std::scoped_lock lock(fork_safe_mutex<Archive>());
  return input.archive;
}

// A question mark may start a URL's query, or be part of a local path.
bool has_archive_name(std::string_view name) {
  const auto matches = [](std::string_view path) {
    return is_named_like(path,
                         {"*.zip", "*.tar", "*.tar.*", "*.tgz*", "*.tbz*", "*.txz*", "*.tzst"});
  };
  const size_t mark = name.find('?');
  return matches(name) || (mark != std::string_view::npos && matches(name.substr(0, mark)));
}

void list_archives(const Inputs& inputs) {
  Inputs unknown;
  for (const std::shared_ptr<Input>& input : inputs) {
    const bool may_be = inputs.size() <= kFewFiles || !input->wanted_tables.empty() ||
                        has_archive_name(input->name());
    if (may_be && !input->is_stream() && !known_archive(*input)) unknown.push_back(input);
  }
  parallel_for(unknown.size(), threads_for_looking(unknown, usable_cores()), [&](size_t i) {
    std::shared_ptr<Archive> archive = list_archive(*unknown[i]);
    const std::scoped_lock lock(fork_safe_mutex<Archive>());
    if (!unknown[i]->archive) unknown[i]->archive = std::move(archive);
  });
}

class LeftOutNames {
 public:
  void add(const std::string& name, LeftOut reason) {
    constexpr std::array kReasons = {"", "its name is not that of data", "a name starts with _",
                                     "a duplicate", "a broken link"};
    if (reason == LeftOut::no || reason == LeftOut::marker || ++count_ > kMostNamed) return;
    named_ += concat(count_ == 1 ? "" : ", ", printable(name), " (",
                     kReasons.at(static_cast<size_t>(reason)), ')');
  }

  [[nodiscard]] std::string warning() const {
    if (count_ == 0) return "";
    return concat("left out: ", named_,
                  count_ > kMostNamed ? concat(" and ", count_ - kMostNamed, " more") : "",
                  "; to read such a file, give its own path, and to quiet this, a narrower glob");
  }

 private:
  size_t count_ = 0;
  std::string named_;
};

}  // namespace

TableSet tables_in(const Inputs& inputs, bool wants_earlier_files,
                   const std::vector<bool>& ruled_out) {
  const auto is_wanted = [&](Standing standing) {
    return wants_earlier_files ? standing.was_read : standing.is_read();
  };
  const auto is_ruled_out = [&](size_t i) { return !ruled_out.empty() && ruled_out[i]; };
  Inputs wanted;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_wanted(inputs[i]->standing) && !is_ruled_out(i)) wanted.push_back(inputs[i]);
  }
  list_archives(wanted);
  TableSet tables;
  LeftOutNames names;
  const auto take = [&](const std::shared_ptr<Input>& input, Standing standing) {
    tables.differ_from_earlier |= standing.is_read() != standing.was_read;
    names.add(input->name(), standing.left_out);
    if (is_wanted(standing)) tables.inputs.push_back(input);
  };
  for (const std::shared_ptr<Input>& input : inputs) {
    if (is_ruled_out(tables.counts.size())) {
      tables.counts.push_back(0);
      continue;
    }
    const size_t before = tables.inputs.size();
    const std::shared_ptr<Archive> archive = known_archive(*input).value_or(nullptr);
    if (!archive || !is_wanted(input->standing)) {
      take(input, input->standing);
    } else {
      for (const ArchiveMember& member : archive->members) {
        take(std::make_shared<TableInput>(input, archive, member),
             member.standing.within(input->standing));
      }
    }
    tables.counts.push_back(tables.inputs.size() - before);
  }
  if (!wants_earlier_files) tables.left_out = names.warning();
  return tables;
}

TablePlace place_of(const Input& table) {
  const auto* member = dynamic_cast<const TableInput*>(&table);
  return member != nullptr ? member->place() : TablePlace{address_of(table)};
}

Inputs tables_at(std::span<const TablePlace> places) {
  // Neighbouring tables share their Archive, so that a compressed tar is inflated only once.
  const auto shares_archive = [&](size_t i) {
    return i != 0 && places[i].member && places[i - 1].member &&
           places[i].address == places[i - 1].address;
  };
  std::vector<std::string_view> addresses;
  for (size_t i = 0; i < places.size(); ++i) {
    if (!shares_archive(i)) addresses.emplace_back(places[i].address);
  }
  const Inputs files = inputs_at(addresses);
  Inputs tables;
  std::shared_ptr<Archive> archive;
  for (size_t i = 0, count = 0; i < places.size(); ++i) {
    const auto& [address, member, compression] = places[i];
    const std::shared_ptr<Input>& file = files[shares_archive(i) ? count - 1 : count++];
    file->archive = nullptr;
    if (member && !shares_archive(i)) {
      archive = std::make_shared<Archive>(Archive{file->version().value_or(FileVersion())});
      if (compression != Compression::none)
        archive->tar_readers = std::make_shared<ForwardReaders>(compression);
    }
    tables.push_back(member ? std::make_shared<TableInput>(file, archive, *member) : file);
  }
  return tables;
}

}  // namespace rowcast
