// Times one rank's start on a made-up index: plan_epoch write|plan FOLDER FILES BYTES_EACH.
// The data files are sparse. Each has a real first block, for detection, and is never read further.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/text.h"
#include "index/file_keys.h"
#include "order/random.h"
#include "reader/planner.h"

namespace rowcast {
namespace {

const Schema& schema() {
  static const Schema numbers({{.name = "x", .columns = Slice{}}});
  return numbers;
}

void write_index(const std::string& folder, size_t count, uint64_t size) {
  std::string head;
  while (head.size() < 4000) head += "1,2,3,4,5,6,7,8,9,10\n";
  std::filesystem::create_directories(folder + "/data");
  for (size_t file = 0; file < count; ++file) {
    const std::string path = concat(folder, "/data/", file);
    std::ofstream(path) << head;
    std::filesystem::resize_file(path, size);
  }
  FileSet files(path_inputs({folder + "/data/*"}), SchemaData::of(schema()), {});
  const FileVersions versions = files.begin_pass();
  const auto block = static_cast<uint32_t>(Sizes().index_block);
  const auto payload_of = [&](size_t file, IndexEntry& entry) {
    std::string payload;
    Random random{file};
    for (uint64_t at = 0; at < size; at += block) {
      const auto rows = static_cast<uint32_t>(100 + random.below(60));
      const StoredBlock stored{static_cast<uint32_t>(std::min<uint64_t>(block, size - at)), rows,
                               rows};
      payload.append(reinterpret_cast<const char*>(&stored), sizeof stored);
      entry.lines = entry.rows += rows;
    }
    entry.payload_size = payload.size();
    entry.payload_checksum = fingerprint(payload);
    return payload;
  };
  std::vector<IndexEntry> entries;
  for (size_t file = 0; file < count; ++file) {
    const FileKeys keys = keys_of(files, *files.open(file, versions[file], Access::peek).layout);
    entries.push_back({.kind = IndexEntry::Kind::last_blocks, .keys = keys, .end = size});
    payload_of(file, entries.back());
  }
  std::ofstream out(concat(folder, "/made-up", kIndexSuffix), std::ios::binary);
  out << IndexFile::contents(entries);
  for (size_t file = 0; file < count; ++file) out << payload_of(file, entries[file]);
}

void plan(const std::string& folder) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Planner planner(path_inputs({folder + "/data/*"}), schema(),
                  {.shuffle = true, .shard = Shard{617, 1000}, .index = folder});
  const uint64_t batches = planner.num_batches();
  const Clock::time_point opened = Clock::now();
  planner.pass_at({});
  const std::chrono::duration<double> opening = opened - start;
  const std::chrono::duration<double> planning = Clock::now() - opened;
  std::cout << batches << ' ' << opening.count() << ' ' << planning.count() << '\n'
            << std::ifstream("/proc/self/status").rdbuf();
}

}  // namespace
}  // namespace rowcast

int main(int count, char** given) try {
  const std::vector<std::string> arguments(given, given + count);
  if (arguments.at(1) == "write") {
    rowcast::write_index(arguments.at(2), std::stoul(arguments.at(3)), std::stoul(arguments.at(4)));
  } else {
    rowcast::plan(arguments.at(2));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
