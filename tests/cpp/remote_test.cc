// URLs, from a store in memory that is slow and fails now and then, in place of Python's.
#include <gtest/gtest.h>

#include <atomic>
#include <cerrno>
#include <numeric>
#include <sstream>
#include <thread>

#include "base/text.h"
#include "checks.h"
#include "io/stores.h"
#include "reader/epochs.h"

namespace rowcast::testing {
namespace {

constexpr int64_t kRemoteRows = 40'000;

struct MemoryStore {
  std::string plain;
  std::string packed;
  std::atomic<uint64_t> version = 1;
  std::atomic<uint64_t> reads = 0;
  std::atomic<uint64_t> failing_read = 0;
};

// Requests that a pass has dropped may come later, so it is never destroyed.
MemoryStore& memory_store() {
  static MemoryStore* const store = [] {
    auto* made = new MemoryStore;
    for (int64_t id = 0; id < kRemoteRows; ++id)
      made->plain += concat(id, ",\"", std::string(id % 250, 'x'), "\n\"\n");
    made->packed = gzip_in_blocks(made->plain, 1 << 16);
    return made;
  }();
  return *store;
}

int answer_from_memory(const char* request, size_t size, void (*give)(void*, const char*, size_t),
                       void* sink) {
  MemoryStore& store = memory_store();
  std::istringstream fields({request, size});
  std::string verb;
  std::string url;
  std::string key;
  getline(getline(getline(fields, verb, '\0'), url, '\0'), key, '\0');
  const std::string& bytes = url.ends_with(".gz") ? store.packed : store.plain;
  const auto say = [&](std::string_view text, int code = 0) {
    if (code != 0) give(sink, nullptr, 0);
    give(sink, text.data(), text.size());
    return code;
  };
  if (verb == "version") return say(concat(bytes.size(), ' ', store.version.load()));
  uint64_t whole = 0;
  uint64_t version = 0;
  ByteRange range;
  fields >> whole >> version >> range.offset >> range.size;
  const uint64_t number = ++store.reads;
  std::this_thread::sleep_for(std::chrono::microseconds(number * 7919 % 2000));
  if (version != store.version) return say("changed", ESTALE);
  say(std::string_view(bytes).substr(range.offset, range.size / 2));
  if (number == store.failing_read) return say("the connection was reset", EAGAIN);
  return say(
      std::string_view(bytes).substr(range.offset + range.size / 2, range.size - range.size / 2));
}

class Remote : public ::testing::Test {
 protected:
  void SetUp() override { lend_stores(answer_from_memory); }

  static Epochs epochs_of(const char* url, const ReadOptions& options) {
    const Schema schema({{.name = "id", .columns = Column(int64_t{0}), .dtype = DType::int64}},
                        {.header = false});
    return Epochs(Planner({remote_input(url)}, schema, options));
  }

  static std::vector<int64_t> ids_of(Epochs& epochs, size_t most_batches = SIZE_MAX) {
    std::vector<int64_t> ids;
    const std::shared_ptr<Pass> pass = epochs.begin();
    while (const auto batch = most_batches-- != 0 ? epochs.next(*pass) : std::nullopt)
      std::ranges::copy(batch->columns[0].as<int64_t>(), std::back_inserter(ids));
    return ids;
  }
};

TEST_F(Remote, EveryRowComesOnceThoughARequestFails) {
  std::vector<int64_t> expected(kRemoteRows);
  std::iota(expected.begin(), expected.end(), 0);
  for (const char* url : {"test://a.csv", "test://a.csv.gz"}) {
    for (const bool shuffle : {false, true}) {
      memory_store().failing_read = memory_store().reads + 2;
      Epochs epochs = epochs_of(url, {.shuffle = shuffle, .threads = 3, .shuffle_window = 2 << 20});
      std::vector<int64_t> ids = ids_of(epochs);
      EXPECT_EQ(ids == expected, !shuffle);
      std::ranges::sort(ids);
      EXPECT_TRUE(ids == expected) << url;
    }
  }
}

TEST_F(Remote, APassIsDroppedWhileRequestsAreUnderWay) {
  for (int round = 0; round < 8; ++round) {
    Epochs epochs = epochs_of("test://a.csv",
                              {.shuffle = round % 2 == 0, .threads = 2, .shuffle_window = 1 << 20});
    EXPECT_EQ(ids_of(epochs, 1).size(), 1024);
  }
}

TEST_F(Remote, AFileThatChangesIsAnError) {
  Epochs epochs = epochs_of("test://a.csv", {.threads = 1});
  const std::shared_ptr<Pass> pass = epochs.begin();
  ++memory_store().version;
  EXPECT_THROW(epochs.next(*pass), FileError);
  EXPECT_EQ(ids_of(epochs).size(), kRemoteRows);
}

}  // namespace
}  // namespace rowcast::testing
