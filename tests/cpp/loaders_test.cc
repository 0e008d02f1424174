#include <gtest/gtest.h>

#include "base/text_key.h"
#include "cases.h"
#include "checks.h"
#include "index/index.h"

namespace rowcast::testing {
namespace {

TEST(Loaders, DamagedSchemasAreRefusedOrSound) {
  const std::string json =
      Schema({{.name = "a", .columns = Column(0), .default_value = 1.5},
              {.name = "b", .kind = Field::Kind::digits, .columns = Column(1), .digits = 4},
              {.name = "c",
               .kind = Field::Kind::vocab,
               .columns = Column(2),
               .vocabulary = {"a", "\xFF"},
               .list = ListOptions{'|', 3}},
              {.name = "d", .kind = Field::Kind::hash, .columns = Slice{-1}, .buckets = {7}}},
             {.width = 4})
          .to_json();
  Cases cases(12);
  for (int round = 0; round < 1500; ++round) {
    std::string damaged = json;
    damaged.replace(
        cases.below(json.size()), cases.below(3),
        cases.pick({"", "0", "-", "99999999999999999999", "null", "[", "\"", "e9", "."}));
    ASSERT_NO_THROW(check_schema(damaged));
  }
  EXPECT_THROW(Schema::from_json(std::string(1'000'000, '[')), std::invalid_argument);
}

TEST(Loaders, AnyDamageToAnIndexIsSeen) {
  const std::vector<StoredBlock> blocks = {{40, 5, 5}, {20, 2, 2}};
  const std::string payload(reinterpret_cast<const char*>(blocks.data()), 2 * sizeof(StoredBlock));
  const IndexEntry entry{.end = 60,
                         .lines = 7,
                         .rows = 7,
                         .payload_size = payload.size(),
                         .payload_checksum = fingerprint(payload)};
  const std::string bytes = IndexFile::contents({&entry, 1}) + payload;
  const auto blocks_in = [](const std::string& stored) -> size_t {
    const std::shared_ptr<IndexFile> file = IndexFile::from_bytes(stored);
    try {
      return file ? PayloadReader().blocks({file, 0}).size() : 0;
    } catch (const IndexDamaged&) {
      return 0;
    }
  };
  EXPECT_EQ(blocks_in(bytes), 2);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_EQ(blocks_in(damaged), 0);
    EXPECT_EQ(blocks_in(bytes.substr(0, at)), 0);
    ASSERT_NO_THROW(
        check_index(std::string("\0\x3C\7\7", 4) + damaged.substr(bytes.size() - payload.size())));
  }
}

TEST(Loaders, DamagedStatesAreRefusedOrHarmless) {
  for (int at = 0; at < 256; ++at) {
    for (const char* text : {"", "3", "-1", "4611686018427387903", "[]"}) {
      ASSERT_NO_THROW(check_state(
          std::string{static_cast<char>(text[0] == '3'), static_cast<char>(at)} + text));
    }
  }
}

}  // namespace
}  // namespace rowcast::testing
