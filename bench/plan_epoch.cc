// Writes a made-up index, and times how long one rank takes to load it and plan an epoch.
//
//   plan_epoch write ROWS FOLDER FILES BYTES_EACH
//   plan_epoch plan ROWS FOLDER
//
// ROWS is all, filter, sample, groups or pack.
// The data files are sparse. Each has a real first block, for detection, and is never read further.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/random.h"
#include "base/text.h"
#include "index/file_keys.h"
#include "index/mark_writer.h"
#include "index/packed_counts.h"
#include "reader/planner.h"

namespace rowcast {
namespace {

Schema schema_for(const ReadOptions& options) {
  if (!options.choice.pack) return Schema({{.name = "x", .columns = Slice{}}});
  return Schema(
      {{.name = "ids", .columns = Column(0), .dtype = DType::int64, .list = ListOptions{' '}}});
}

ReadOptions options_for(std::string_view rows, const std::string& folder) {
  ReadOptions options{.shuffle = true, .shard = Shard{617, 1000}, .index = folder};
  const Condition condition{.name = "column_0", .values = {int64_t{1}}};
  if (rows == "filter") options.choice.filters = {{condition}};
  if (rows == "sample") options.choice.sample = {{0.1, condition}};
  if (rows == "groups") options.choice.group = "column_0";
  if (rows == "pack") options.choice.pack = 2048;
  return options;
}

// Marks about an eighth of the records, and each block's first, where a group must start.
std::string marks_for(std::span<const StoredBlock> blocks, uint64_t records, Random& random) {
  std::vector<uint64_t> plane(words_for(records));
  for (uint64_t& word : plane)
    word = random.below(UINT64_MAX) & random.below(UINT64_MAX) & random.below(UINT64_MAX);
  plane.back() = 0;
  for (uint64_t record = 0; const StoredBlock& block : blocks)
    set_bit(plane, std::exchange(record, record + block.rows));
  return {reinterpret_cast<const char*>(plane.data()), plane.size() * sizeof(uint64_t)};
}

void write_index(const ReadOptions& options, const std::string& folder, size_t count,
                 uint64_t size) {
  std::string head;
  while (head.size() < 4000) head += "1,2,3,4,5,6,7,8,9,10\n";
  std::filesystem::create_directories(folder + "/data");
  for (size_t file = 0; file < count; ++file) {
    const std::string path = concat(folder, "/data/", file);
    std::ofstream(path) << head;
    std::filesystem::resize_file(path, size);
  }
  FileSet files(path_inputs({folder + "/data/*"}), SchemaData::of(schema_for(options)),
                {.rows = options});
  const FileVersions versions = files.begin_pass();
  const auto block = static_cast<uint32_t>(files.options().sizes.index_block);
  // Appends a file's entries, and returns their payloads.
  const auto add_entries = [&](size_t file, std::vector<IndexEntry>& entries) {
    const auto layout = files.open(file, versions[file], Access::peek).layout;
    IndexEntry entry{
        .kind = IndexEntry::Kind::last_blocks, .keys = keys_of(files, *layout), .end = size};
    std::vector<StoredBlock> blocks;
    Random random{file};
    for (uint64_t at = 0; at < size; at += block) {
      const auto rows = static_cast<uint32_t>(100 + random.below(60));
      blocks.push_back({static_cast<uint32_t>(std::min<uint64_t>(block, size - at)), rows, rows});
      entry.lines = entry.rows += rows;
    }
    const std::string payload(reinterpret_cast<const char*>(blocks.data()),
                              blocks.size() * sizeof(StoredBlock));
    std::tie(entry.payload_size, entry.payload_checksum) =
        std::pair(payload.size(), fingerprint(payload));
    entries.push_back(entry);
    if (options.choice.pack) {
      std::string counts(words_for(entry.rows) * sizeof(uint64_t), '\xFF');
      for (const StoredBlock& each : blocks) counts += {static_cast<char>(each.rows), '\0'};
      const Index::Segment segment{
          .entry = {IndexFile::from_bytes(IndexFile::contents({&entry, 1}) + payload)},
          .rows = entry.rows};
      entries.push_back({.kind = IndexEntry::Kind::packs,
                         .keys = keys_of_packs(files, {layout, entry.keys}, segment,
                                               RowSet(0, entry.rows, {}, {})),
                         .end = size,
                         .payload_size = counts.size(),
                         .payload_checksum = fingerprint(counts)});
      return payload + counts;
    }
    if (files.judge() == nullptr) return payload;
    const std::string marks = marks_for(blocks, entry.rows, random);
    entries.push_back(
        {.kind = IndexEntry::Kind::marks,
         .keys = keys_of_marks(entry.keys, files.judge()->fingerprint(*layout), entry),
         .end = size,
         .rows = entry.rows,
         .payload_size = marks.size(),
         .payload_checksum = fingerprint(marks)});
    return payload + marks;
  };
  std::vector<IndexEntry> entries;
  for (size_t file = 0; file < count; ++file) add_entries(file, entries);
  std::ofstream out(concat(folder, "/made-up", kIndexSuffix), std::ios::binary);
  out << IndexFile::contents(entries);
  for (size_t file = 0; file < count; ++file) out << add_entries(file, entries);
}

void plan(const ReadOptions& options, const std::string& folder) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Planner planner(path_inputs({folder + "/data/*"}), schema_for(options), options);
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
  const std::string& folder = arguments.at(3);
  const rowcast::ReadOptions options = rowcast::options_for(arguments.at(2), folder);
  if (arguments.at(1) == "write") {
    rowcast::write_index(options, folder, std::stoul(arguments.at(4)), std::stoul(arguments.at(5)));
  } else {
    rowcast::plan(options, folder);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
