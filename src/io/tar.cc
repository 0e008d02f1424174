#include "io/tar.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "base/interrupts.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

constexpr uint64_t kLargestMember = uint64_t{1} << 48;
constexpr uint64_t kLargestExtension = uint64_t{1} << 20;
constexpr uint64_t kBlocksInRecord = 20;

std::string_view text_at(std::string_view header, size_t at, size_t size) {
  const std::string_view field = header.substr(at, size);
  return field.substr(0, field.find('\0'));
}

std::optional<uint64_t> to_number(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  uint64_t number = 0;
  const bool parsed = std::from_chars(text.begin(), text.end(), number, base).ec == std::errc();
  return parsed && number < kLargestMember ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> size_in(std::string_view header) {
  if (header[124] != '\x80') return to_number(header.substr(124, 12), 8);
  uint64_t size = 0;  // GNU tar writes sizes of 8 GiB or more in base 256.
  for (const char byte : header.substr(130, 6)) size = size * 256 + static_cast<uint8_t>(byte);
  return size;
}

bool is_ustar(std::string_view header) { return header.substr(257, 5) == "ustar"; }

// Records of the form "LENGTH key=value\n".
void read_pax(std::string_view records, std::map<std::string, std::string>& extension) {
  while (const uint64_t length = to_number(records, 10).value_or(0)) {
    const std::string_view record = records.substr(0, length - 1);
    records.remove_prefix(std::min<uint64_t>(length, records.size()));
    const size_t key = record.find(' ') + 1;
    const size_t equals = record.find('=', key);
    if (equals != std::string_view::npos)
      extension[std::string(record.substr(key, equals - key))] = record.substr(equals + 1);
  }
}

}  // namespace

bool is_tar_header(std::string_view start) {
  // A V7 header has no magic, but it ends in zeros, which text does not.
  if (start.size() < kTarBlock || (!is_ustar(start) && text_at(start, 510, 2).size() == 2))
    return false;
  uint64_t sum = 0;
  for (size_t at = 0; at < kTarBlock; ++at)
    sum += at >= 148 && at < 156 ? ' ' : static_cast<uint8_t>(start[at]);
  return to_number(start.substr(148, 8), 8) == sum;
}

std::vector<ArchiveMember> list_tar(const std::function<bool(uint64_t, std::string&)>& read,
                                    const std::string& name) {
  const auto require = [&](bool holds) {
    if (!holds) throw FileError(name, "the tar file is truncated or corrupt; fetch it again");
  };
  std::vector<ArchiveMember> members;
  std::map<std::string, size_t> by_name;
  std::map<std::string, std::string> extension;  // Overrides the next header's fields.
  std::string header(kTarBlock, '\0');
  uint64_t zeros = 0;  // This and `junk` count blocks since the last header.
  uint64_t junk = 0;
  bool has_ended = false;
  for (uint64_t at = 0;;) {
    InterruptCheck::check();
    if (!read(at, header)) break;
    at += kTarBlock;
    if (header.find_first_not_of('\0') == std::string::npos) {
      ++zeros;
      continue;
    }
    if (!is_tar_header(header)) {
      // Old programs pad their last record with garbage.
      require(zeros >= 2 && ++junk < kBlocksInRecord);
      continue;
    }
    require(junk == 0);
    if (std::exchange(zeros, 0) != 0) {
      has_ended = true;
      by_name.clear();
    }
    const char type = header[156];
    const std::optional<uint64_t> size =
        extension.contains("size") ? to_number(extension["size"], 10) : size_in(header);
    require(size.has_value());
    ArchiveMember member;
    member.path = text_at(header, 0, 100);
    member.offset = at;
    member.size = size.value_or(0);
    member.standing.was_read = !has_ended;
    at += (member.size + kTarBlock - 1) / kTarBlock * kTarBlock;
    if (type == 'x' || type == 'L' || type == 'K') {
      require(member.size <= kLargestExtension);
      std::string text(member.size, '\0');
      require(read(member.offset, text));
      if (type == 'x') read_pax(text, extension);
      if (type != 'x') extension[type == 'L' ? "path" : "linkpath"] = text_at(text, 0, text.size());
      continue;
    }
    // The GNU format keeps times where POSIX has the path's prefix.
    if (const std::string_view folder = text_at(header, 345, 155);
        is_ustar(header) && header[262] == '\0' && !folder.empty())
      member.path = std::string(folder) + '/' + member.path;
    if (extension.contains("path")) member.path = extension["path"];
    const std::string link =
        extension.try_emplace("linkpath", text_at(header, 157, 100)).first->second;
    if (type == '2') member.link = link;
    if (type == '1') {
      const auto linked = by_name.find(link);
      require(linked != by_name.end());
      const ArchiveMember& same = members[linked->second];
      std::tie(member.offset, member.size, member.link, member.packing) =
          std::tie(same.offset, same.size, same.link, same.packing);
    }
    const bool is_sparse =
        type == 'S' || extension.lower_bound("GNU.sparse.") != extension.lower_bound("GNU.sparse/");
    if (is_sparse) member.packing = ArchiveMember::Packing::unsupported;
    extension.clear();
    if (std::string_view("0127S\0", 6).find(type) == std::string_view::npos ||
        member.path.ends_with('/'))
      continue;
    // A member that is appended to an archive replaces an earlier one of the same name.
    const size_t place = by_name.try_emplace(member.path, members.size()).first->second;
    members.resize(std::max(members.size(), place + 1));
    members[place] = std::move(member);
  }
  require(zeros != 0);
  return members;
}

}  // namespace rowcast
