// Real files and real threads. These are the tests that run under ThreadSanitizer.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "base/text.h"
#include "checks.h"
#include "infer/profile.h"
#include "infer/vocabulary.h"
#include "infer/widening.h"
#include "reader/epochs.h"
#include "reader/whole.h"

namespace rowcast::testing {
namespace {

using Ids = std::vector<int64_t>;

class Reading : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static std::string rows(int begin, int end) {
    std::string text;
    for (int id = begin; id < end; ++id)
      text += concat(id, id % 7 == 0 ? ",\"a\n1,b\n\"\r\n" : ",c\n", id % 50 == 0 ? "\n" : "");
    return text;
  }

  std::shared_ptr<Input> file(const std::string& bytes) {
    const std::string path = folder / concat(files++);
    std::ofstream(path, std::ios::binary) << bytes;
    return path_input(path);
  }

  Inputs mixed_files() {
    return {file(gzip(rows(0, 150))), file(zstd(rows(150, 300))), file(""), file(rows(300, 500)),
            file(gzip(rows(500, 601)))};
  }

  Epochs epochs_of(const Inputs& inputs, const ReadOptions& options) const {
    return Epochs(Planner(inputs, schema, options, {.sizes = tiny_sizes(64)}));
  }

  static std::vector<Ids> batches(Epochs& epochs, size_t most = SIZE_MAX) {
    std::vector<Ids> found;
    const auto pass = epochs.begin();
    while (const std::optional<ColumnBatch> batch =
               found.size() < most ? epochs.next(*pass) : std::nullopt) {
      const auto ids = batch->columns[0].as<int64_t>();
      found.emplace_back(ids.begin(), ids.end());
    }
    return found;
  }

  static Ids counting(int count) {
    Ids ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / concat("rowcast-test-", getpid());
  int files = 0;
  Schema schema{
      {{.name = "id", .columns = Column(0), .dtype = DType::int64},
       {.name = "text", .kind = Field::Kind::text, .columns = Column(1), .dtype = DType::text}},
      {.delimiter = ',', .header = false}};
};

TEST_F(Reading, ShardsShareEveryRowOnceAtAnyThreadCount) {
  const Inputs inputs = mixed_files();
  for (const bool shuffle : {false, true}) {
    for (const uint32_t world : {1, 2, 5}) {
      Ids all;
      for (uint32_t rank = 0; rank < world; ++rank) {
        ReadOptions options{
            .batch_size = 20, .shuffle = shuffle, .shard = Shard{rank, world}, .threads = 1};
        Epochs alone = epochs_of(inputs, options);
        options.threads = 16;
        Epochs threaded = epochs_of(inputs, options);
        const std::vector<Ids> found = batches(alone);
        EXPECT_EQ(batches(threaded), found);
        EXPECT_EQ(found.size(), ((601 + world - 1) / world + 19) / 20);
        for (const Ids& ids : found) {
          EXPECT_FALSE(ids.empty());
          all.insert(all.end(), ids.begin(), ids.end());
        }
      }
      EXPECT_EQ(all == counting(601), !shuffle);
      std::ranges::sort(all);
      EXPECT_EQ(all, counting(601));
    }
  }
}

TEST_F(Reading, OneHugeBatchIsDecodedInParts) {
  const Inputs inputs = mixed_files();
  for (const size_t batch_size : {size_t{601}, size_t{100'000}, size_t{INT32_MAX}}) {
    for (const bool shuffle : {false, true}) {
      Epochs epochs =
          epochs_of(inputs, {.batch_size = batch_size, .shuffle = shuffle, .threads = 16});
      std::vector<Ids> found = batches(epochs);
      ASSERT_EQ(found.size(), 1);
      if (shuffle) std::ranges::sort(found[0]);
      EXPECT_EQ(found[0], counting(601));
    }
  }
}

TEST_F(Reading, TurnsAndJumpsGiveTheirOwnBatches) {
  for (const Inputs& inputs : {mixed_files(), Inputs{file(rows(0, 300)), file(rows(300, 601))}}) {
    for (const ReadOptions& options :
         std::vector<ReadOptions>{{.batch_size = 7, .threads = 16},
                                  {.batch_size = 7, .threads = 1, .index = folder / "index"},
                                  {.batch_size = 10, .shard = Shard{0, 2}, .threads = 16},
                                  {.batch_size = 7, .shuffle = true, .threads = 16}}) {
      Epochs epochs = epochs_of(inputs, options);
      const std::vector<Ids> expected = batches(epochs);
      const auto ids = [](const std::optional<ColumnBatch>& batch) {
        if (!batch) return Ids();
        const auto values = batch->columns[0].as<int64_t>();
        return Ids(values.begin(), values.end());
      };
      const auto every_third = epochs.planner().pass_at({}, {2, 3});
      for (size_t batch = 2; batch < expected.size(); batch += 3)
        EXPECT_EQ(ids(every_third->next()), expected[batch]);
      EXPECT_FALSE(every_third->next());
      const auto jumping = epochs.planner().pass_at({});
      for (size_t batch = 0; batch < expected.size(); batch += batch % 9 < 5 ? 1 : 5)
        EXPECT_EQ(ids(jumping->next(batch)), expected[batch]);
      EXPECT_FALSE(jumping->next(expected.size()));
    }
  }
}

TEST_F(Reading, ResumesAfterEveryBatch) {
  const Inputs inputs = mixed_files();
  for (const bool shuffle : {false, true}) {
    const ReadOptions options{.batch_size = 50, .shuffle = shuffle, .threads = 16};
    Epochs unbroken = epochs_of(inputs, options);
    const std::vector<Ids> expected = batches(unbroken);
    for (size_t stop = 0; stop <= expected.size(); ++stop) {
      Epochs first = epochs_of(inputs, options);
      std::vector<Ids> found = batches(first, stop);
      Epochs second = epochs_of(inputs, options);
      second.load_state(first.state());
      std::ranges::move(batches(second), std::back_inserter(found));
      EXPECT_EQ(found, expected);
    }
  }
}

TEST_F(Reading, TheIndexIsTheSameHoweverTheFileIsDivided) {
  const auto index_with = [&](size_t threads, size_t block) {
    FileSet file_set({file(rows(0, 400))}, SchemaData::of(schema),
                     {.threads = threads, .sizes = tiny_sizes(block)});
    const auto index = build_index(file_set, file_set.begin_pass());
    std::vector<IndexBlock> blocks;
    BlockReader reader;
    for (const Index::Segment& segment : index->segments)
      std::ranges::copy(reader.read(segment), std::back_inserter(blocks));
    return blocks;
  };
  const std::vector<IndexBlock> expected = index_with(1, 4096);
  for (const size_t block : {1, 2, 3, 7, 50}) EXPECT_EQ(index_with(16, block), expected) << block;
}

TEST_F(Reading, TheEarliestErrorIsRaisedAtAnyThreadCount) {
  const Inputs inputs = {
      file(rows(1, 7) + rows(8, 14) + "oops,a\n" + rows(0, 300) + "1\n" + rows(0, 300))};
  for (const size_t threads : {1, 2, 16}) {
    Remarks remarks;
    try {
      read_whole(inputs, schema, {.threads = threads, .sizes = tiny_sizes(16)}, remarks);
      ADD_FAILURE();
    } catch (const DecodeError& error) {
      EXPECT_EQ(error.record().line, 13);
    }
    Epochs skipping =
        epochs_of(inputs, {.batch_size = 7, .on_error = OnError::skip, .threads = threads});
    batches(skipping);
    ASSERT_EQ(skipping.errors().count, 2);
    EXPECT_EQ(skipping.errors().examples[1].line, 13 + 300 + 2 * 43 + 6 + 1);
  }
}

TEST_F(Reading, WholeFilesInParallel) {
  Inputs inputs = mixed_files();
  const FileSetOptions options{.threads = 16, .sizes = tiny_sizes(32)};
  for (const bool with_foreign : {false, true}) {
    if (with_foreign) inputs[3] = object_input(rows(300, 500));
    Remarks remarks;
    const Batch batch = to_batch(read_whole(inputs, schema, options, remarks));
    EXPECT_TRUE(std::ranges::equal(batch.values<int64_t>("id"), counting(601)));
    EXPECT_EQ(batch.values<std::string_view>("text")[595], "a\n1,b\n");
    EXPECT_EQ(read_inferring(inputs, {{.header = false}}, options, remarks).rows, 601);
    EXPECT_EQ(count_vocabularies(inputs, schema, {"text"}, options, remarks)[0],
              (std::vector<std::string>{"c", "a\n1,b\n"}));
    EXPECT_EQ(profile_files(inputs, schema, options, remarks).fields[0].greatest,
              Value(int64_t{600}));
  }
}

TEST_F(Reading, AFileTruncatedWhileItIsReadIsAnError) {
  for (const bool shuffle : {false, true}) {
    const Inputs inputs = {file(rows(0, 20000))};
    Epochs epochs = epochs_of(
        inputs, {.batch_size = 10, .shuffle = shuffle, .on_error = OnError::skip, .threads = 2});
    const auto pass = epochs.begin();
    ASSERT_TRUE(epochs.next(*pass));
    std::filesystem::resize_file(inputs[0]->name(), 100'000);
    EXPECT_THROW(while (epochs.next(*pass)){}, FileError);
  }
}

// Shuffled rows are decoded together only while they have one plan.
TEST_F(Reading, FilesThatDifferInAnUnusedNameShareAPlan) {
  const Schema by_name({{.name = "x", .columns = Column("x")}});
  FileSet files(
      {memory_input("x,a\n1,2\n"), memory_input("x,b\n3,4\n"), memory_input("a,x\n5,6\n")},
      SchemaData::of(by_name), {});
  const auto plan_of = [&](size_t i) {
    return files.open(i, files.inputs()[i]->version(), Access::peek).layout->shared_plan;
  };
  const auto first = plan_of(0);
  EXPECT_EQ(plan_of(1), first);
  EXPECT_NE(plan_of(2), first);
}

TEST_F(Reading, ThePublicReaderGoesFromEpochToEpoch) {
  file(rows(0, 10));
  Reader reader({folder / "*"}, schema, {.batch_size = 6});
  EXPECT_EQ(reader.num_batches(), 2);
  for (int epoch = 0; epoch < 2; ++epoch) {
    EXPECT_EQ(reader.next().value_or(Batch()).rows, 6);
    EXPECT_EQ(reader.next().value_or(Batch()).rows, 4);
    EXPECT_FALSE(reader.next());
  }
  EXPECT_EQ(infer({folder / "0"}).fields()[0].dtype, DType::int64);
  EXPECT_EQ(resolve(schema, {folder / "0"}).dialect().width, 2);
}

}  // namespace
}  // namespace rowcast::testing
