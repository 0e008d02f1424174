#include "index/file_keys.h"

#include <chrono>
#include <unordered_map>

#include "base/executor.h"
#include "base/interrupts.h"
#include "base/text.h"

namespace rowcast {
namespace {

constexpr uint64_t kSpot = 4096;
constexpr uint64_t kSpots = 4;
constexpr uint64_t kSampledWhole = uint64_t{32} << 10;

uint64_t sample(const FileSet& files, const FileLayout& layout) {
  const uint64_t size = layout.version.value().size;
  std::vector<ByteRange> spots = {{0, size}};
  if (size > kSampledWhole) {
    spots.clear();
    for (uint64_t i = 0; i < kSpots; ++i)
      spots.push_back({(size - kSpot) * i / (kSpots - 1), kSpot});
  }
  std::string bytes(spots.size() * spots[0].size, '\0');
  files.open_ranges(layout)->read(spots, bytes.data());
  return combined({size, fingerprint(bytes)});
}

}  // namespace

uint64_t combined(std::initializer_list<uint64_t> words) {
  return fingerprint(
      {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint64_t)});
}

uint64_t origin_of(const std::string& lasting_name, const FileVersion& version) {
  // A folder can be spelled in many ways, so leave it out if the inode identifies the file.
  const size_t start = version.inode != 0 ? lasting_name.rfind('/') + 1 : 0;
  return combined({fingerprint(std::string_view(lasting_name).substr(start)), version.size,
                   version.modified, version.inode, version.changed});
}

FileKeys keys_of(const FileSet& files, const FileLayout& layout) {
  std::string name = files.inputs()[layout.index]->lasting_name();
  if (name.empty() || layout.extent_codec) name = concat(layout.index);
  const FileVersion& version = layout.version.value();
  const Sizes& sizes = files.options().sizes;
  const std::string framing =
      concat(describe(layout.framing), int{layout.seekable}, int{files.options().zlib},
             layout.seekable ? "" : files.schema()->dialect.encoding.value_or(""),
             layout.seekable ? "" : concat(sizes.span), '\n', sizes.index_block, ' ',
             sizes.index_block_rows,
             // Blocks hold whole groups, so their edges depend on the grouping.
             files.judge() != nullptr && files.judge()->groups()
                 ? concat(' ', files.judge()->fingerprint(layout))
                 : "");
  // A file with no records gets a fixed key, since its framing mostly reflects the schema.
  const bool is_empty = layout.seekable && layout.data_start.offset == version.size;
  return {.origin = origin_of(name, version),
          .place = combined({fingerprint(name), version.inode}),
          .framing = is_empty ? 0 : fingerprint(framing)};
}

void add_content_keys(const FileSet& files, std::span<Index::File> indexed) {
  parallel_for(indexed.size(), files.threads_for_looking(indexed.size()),
               [&](size_t i) { indexed[i].keys.content = sample(files, *indexed[i].layout); });
  // Files of one set that only look alike must not be taken for copies of each other.
  std::unordered_map<uint64_t, uint64_t> alike;
  for (Index::File& file : indexed) {
    const bool is_proven = file.layout->version.value().size <= kSampledWhole;
    file.keys.content = combined({file.keys.content, is_proven ? 0 : alike[file.keys.content]++});
  }
}

void wait_for_clock(const FileVersions& versions) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::chrono::nanoseconds longest{0};
  for (const std::optional<FileVersion>& version : versions) {
    const std::chrono::nanoseconds last(
        std::max(version.value().modified, version.value().changed));
    const std::chrono::nanoseconds tick = last % 1s == 0s ? 1010ms : 10ms;
    if (last <= now) longest = std::max(longest, last + tick - now);
  }
  InterruptCheck::sleep(longest);
}

}  // namespace rowcast
