#include "index/scan_request.h"

#include <nlohmann/json.hpp>

namespace rowcast {
namespace {

using Request = nlohmann::json;

// Serialises the entry as an index file of its own.
Request pack_entry(const std::optional<EntryRef>& entry) {
  if (!entry) return {};
  std::string bytes = IndexFile::contents({&**entry, 1});
  bytes += PayloadReader().read(*entry);
  return Request::binary({bytes.begin(), bytes.end()});
}

std::optional<EntryRef> unpack_entry(const Request& packed) {
  if (packed.is_null()) return std::nullopt;
  return EntryRef{IndexFile::from_bytes({packed.get_binary().begin(), packed.get_binary().end()})};
}

}  // namespace

ScanRequest make_scan_request(const Index& index, std::span<const Chains::Gap> gaps) {
  ScanRequest request;
  Request list;
  for (const auto& [file, start, packed] : gaps) {
    if (request.files.empty() || request.files.back() != file) request.files.push_back(file);
    const auto& [origin, content, place, framing] = index.files[file].keys;
    list.push_back({{"file", request.files.size() - 1},
                    {"keys", {origin, content, place, framing}},
                    {"offset", start.offset},
                    {"line", start.line ? Request(*start.line) : Request()},
                    {"points", pack_entry(start.points)},
                    {"blocks", pack_entry(start.blocks)}});
  }
  Request::to_msgpack(list, request.packed);
  return request;
}

std::string answer_scan_request(FileSet& files, std::string_view packed) {
  Scanned scanned;
  Index::File file;
  for (const Request& gap : Request::from_msgpack(packed)) {
    const size_t number = gap.at("file");
    if (!file.layout || file.layout->index != number) file.layout = files.peek(number).layout;
    // Use the requester's keys, since it may know the file by another inode.
    const Request& keys = gap.at("keys");
    file.keys = {keys.at(0), keys.at(1), keys.at(2), keys.at(3)};
    SegmentStart start{.offset = gap.at("offset"),
                       .points = unpack_entry(gap.at("points")),
                       .blocks = unpack_entry(gap.at("blocks"))};
    if (!gap.at("line").is_null()) gap.at("line").get_to(start.line.emplace());
    scan_segment(files, file, start, scanned);
  }
  return scanned.as_index_file();
}

}  // namespace rowcast
