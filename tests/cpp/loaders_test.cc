#include <gtest/gtest.h>

#include "cases.h"
#include "checks.h"
#include "order/index.h"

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
  const FileBlocks blocks{{{0, 1, 5}, {40, 6, 2}}, 60};
  const std::string bytes = IndexCache::encode(blocks, 7);
  EXPECT_EQ(IndexCache::decode(bytes, 7), blocks);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_FALSE(IndexCache::decode(damaged, 7));
    EXPECT_FALSE(IndexCache::decode(bytes.substr(0, at), 7));
    ASSERT_NO_THROW(check_index(damaged.substr(8, damaged.size() - 16)));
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
