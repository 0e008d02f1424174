#include "index/remote_index.h"

#include <sstream>
#include <unordered_set>

#include "base/executor.h"
#include "base/text.h"
#include "index/file_keys.h"
#include "io/stores.h"

namespace rowcast {
namespace {

void copy_all(ByteSource& source, std::ostream& out) {
  const Buffer buffer(size_t{1} << 20);
  while (const size_t count = source.read_fully(buffer.data(), buffer.capacity()))
    out.write(buffer.data(), static_cast<std::streamsize>(count));
}

}  // namespace

std::string address_in(const std::string& address, std::string_view name) {
  const std::string url = url_of(address);
  return concat(url, url.ends_with('/') ? "" : "/", name, address.substr(url.size()));
}

std::vector<std::shared_ptr<IndexFile>> copy_remote_index(const std::string& address,
                                                          std::span<const Index::File> files,
                                                          const std::optional<IndexFolder>& cache) {
  std::unordered_set<uint64_t> wanted;
  for (const Index::File& file : files) wanted.insert({file.keys.origin, file.keys.content});
  const auto matters = [&](const IndexEntry& entry) {
    return wanted.contains(entry.keys.origin) || wanted.contains(entry.keys.content);
  };
  Inputs stored;
  try {
    stored = remote_inputs(address_in(address, concat('*', kIndexSuffix)));
  } catch (const FileError& error) {
    if (error.code() != ENOENT) throw;
  }
  std::vector<std::shared_ptr<IndexFile>> copies(stored.size());
  parallel_for(stored.size(), kThreadsForRemoteFiles, [&](size_t i) {
    const std::shared_ptr<Input>& input = stored[i];
    try {
      const FileVersion version = input->version().value();
      const std::string name = concat(origin_of(input->lasting_name(), version), kIndexSuffix);
      if (cache) copies[i] = IndexFile::open(cache->path_of(name));
      if (copies[i]) return;
      const auto open = [&](uint64_t likely_end) {
        return read_through(input->open_ranges(version), 0, version.size, likely_end);
      };
      if (std::ranges::none_of(IndexFile::entries_in(*open(0), version.size), matters)) return;
      const auto write = [&](std::ostream& out) { copy_all(*open(version.size), out); };
      if (cache && cache->prepare() && cache->publish(name, write)) {
        copies[i] = IndexFile::open(cache->path_of(name));
        return;
      }
      std::ostringstream bytes;
      write(bytes);
      copies[i] = IndexFile::from_bytes(std::move(bytes).str());
    } catch (const FileError& error) {
      // Skip a file that changed or vanished, since another rank may be replacing it.
      if (error.code() != 0 && error.code() != ENOENT) throw;
    }
  });
  std::erase(copies, nullptr);
  return copies;
}

}  // namespace rowcast
