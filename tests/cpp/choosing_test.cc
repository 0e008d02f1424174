// Marks and groups, wherever the index's segments are cut and whichever of them were stored.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "index/mark_writer.h"
#include "reader/planner.h"
#include "support.h"

namespace rowcast::testing {
namespace {

using Groups = std::vector<std::vector<int64_t>>;

struct Row {
  int64_t query;
  bool is_kept;
};

const Schema& ids() {
  static const Schema schema({{.name = "id", .columns = Column(int64_t{0}), .dtype = DType::int64}},
                             {.delimiter = ',', .header = false});
  return schema;
}

std::string text_of(const std::vector<Row>& rows) {
  std::string text;
  // A guess that starts inside the quotes finds a row of another group.
  for (size_t i = 0; i < rows.size(); ++i)
    text += concat(i, ',', rows[i].query, ',', int{rows[i].is_kept},
                   i % 7 == 0 ? ",\"\n0,0,1,\"\n" : ",\n");
  return text;
}

Groups model(const std::vector<Row>& rows, bool has_groups, size_t limit) {
  Groups groups;
  for (size_t i = 0, kept = 0; i < rows.size() && kept < limit; ++i) {
    if (!rows[i].is_kept) continue;
    const size_t last = kept++ == 0 ? 0 : groups.back().back();
    if (kept == 1 || !has_groups || rows[last].query != rows[i].query ||
        i - last > kGapThatEndsGroup)
      groups.emplace_back();
    groups.back().push_back(static_cast<int64_t>(i));
  }
  return groups;
}

Groups read_groups(const Inputs& inputs, const ReadOptions& options, const Sizes& sizes) {
  Groups groups;
  const std::unique_ptr<Pass> pass = Planner(inputs, ids(), options, {.sizes = sizes}).pass_at({});
  while (const std::optional<ColumnBatch> batch = pass->next()) {
    const std::span<const int64_t> rows = batch->columns[0].as<int64_t>();
    if (options.choice.group.empty()) {
      for (const int64_t row : rows) groups.push_back({row});
      continue;
    }
    const std::span<const int64_t> splits = batch->columns[1].as<int64_t>();
    for (size_t i = 1; i < splits.size(); ++i)
      groups.emplace_back(rows.begin() + splits[i - 1], rows.begin() + splits[i]);
  }
  std::ranges::sort(groups);
  return groups;
}

ReadOptions keeping_ones() {
  return {.batch_size = 5,
          .shard = Shard(),
          .choice = {.filters = {{{.name = "column_2", .values = {int64_t{1}}}}}}};
}

TEST(ChoosingPasses, EqualAModelForAnySegments) {
  const std::filesystem::path folder = ::testing::TempDir() + concat("rowcast-choosing-", getpid());
  for (uint64_t seed = 0; seed < 48; ++seed) {
    Random random{seed};
    std::vector<Row> rows = {{1, true}};
    const uint64_t size = 1 + random.below(30);
    for (const uint64_t rarity = 1 + random.below(12); rows.size() < 200;)
      rows.push_back(
          {rows.back().query + (random.below(size) == 0 ? 1 : 0), random.below(rarity) == 0});
    std::filesystem::create_directories(folder);
    const std::string path = folder / "rows";
    std::ofstream(path) << (seed % 3 == 0 ? gzip_in_blocks(text_of(rows), 30) : text_of(rows));
    const Sizes sizes = tiny_sizes(4 + random.below(40));
    ReadOptions options = keeping_ones();
    std::tie(options.shuffle, options.threads, options.index) =
        std::tuple(seed % 2 == 0, 1 + seed % 3, folder);
    // Then only marks are added to the blocks.
    if (seed % 4 < 2)
      Planner(path_inputs({path}), ids(), {.index = folder}, {.sizes = sizes}).num_batches();
    for (const size_t limit : {size_t{9}, SIZE_MAX}) {
      for (const std::string group : {"", "column_1"}) {
        options.choice.group = group;
        options.choice.limit = limit != SIZE_MAX ? std::optional(limit) : std::nullopt;
        ASSERT_EQ(read_groups(path_inputs({path}), options, sizes),
                  model(rows, !group.empty(), limit))
            << seed;
      }
    }
    std::filesystem::remove_all(folder);
  }
}

TEST(ChoosingPasses, ALongGapEndsAGroup) {
  std::vector<Row> rows;
  for (const uint64_t gap :
       {kGapThatEndsGroup - 1, kGapThatEndsGroup, 3 * kGapThatEndsGroup, uint64_t{0}}) {
    rows.push_back({1, true});
    rows.insert(rows.end(), gap, {1, false});
  }
  ReadOptions options = keeping_ones();
  options.choice.group = "column_1";
  const Groups expected = model(rows, true, SIZE_MAX);
  ASSERT_EQ(expected.size(), 3);
  const Sizes sizes{
      .read_block = 2000, .index_block = 500, .index_segment = 9000, .index_lead = 300};
  EXPECT_EQ(read_groups({memory_input(text_of(rows))}, options, sizes), expected);
}

}  // namespace
}  // namespace rowcast::testing
