#include <gtest/gtest.h>

#include <numeric>

#include "base/text.h"
#include "cases.h"
#include "checks.h"
#include "reader/epochs.h"
#include "tokens/packing.h"

namespace rowcast::testing {
namespace {

Schema tokens_schema(std::string tokenizer) {
  return Schema({{.name = "ids",
                  .kind = Field::Kind::tokens,
                  .columns = Column("text"),
                  .tokens = {.tokenizer = std::move(tokenizer), .pad = 999}}});
}

TEST(Tokens, EqualTheDefinitionOnEveryTarget) {
  std::vector<std::string> bits = {"a",
                                   "the",
                                   "The",
                                   "HTTP",
                                   "s",
                                   "re",
                                   "LL",
                                   "'",
                                   "'s",
                                   " ",
                                   " ",
                                   "  ",
                                   "\t",
                                   "\n",
                                   "\r\n",
                                   "1",
                                   "23",
                                   ".",
                                   "/",
                                   "--",
                                   "<s>",
                                   "<s",
                                   std::string(40, ' '),
                                   std::string(70, 'z')};
  const std::vector<std::string> ascii = bits;
  bits.insert(bits.end(), {"ſ", "é", "\u0301", "ǅ", "漢", "。", "\u00A0", "\u0085", "½", "🙂"});
  Cases cases(23);
  for (int round = 0; round < 150; ++round) {
    std::string input = {static_cast<char>(round % 5), static_cast<char>(cases.bits())};
    input += cases.joined(round % 2 == 0 ? ascii : bits, 80);
    ASSERT_NO_THROW(check_tokens(input + (round % 49 == 0 ? "\U000EFFFD" : "")));
  }
}

TEST(Tokens, DamagedTokenizersAreRefusedOrSound) {
  const std::string json = tokenizer_for("some words, some more", 1, 0);
  Cases cases(24);
  for (int round = 0; round < 300; ++round) {
    std::string damaged = json;
    const size_t at = cases.below(400);
    damaged.replace(round % 2 == 0 ? at : json.size() - 1 - at, cases.below(2),
                    cases.pick({"", "0", "-", "99999999999", "[", "x", " "}));
    try {
      const Schema schema = tokens_schema(damaged);
      EXPECT_EQ(Schema::from_json(schema.to_json()).fields()[0].tokens.tokenizer, damaged);
    } catch (const std::invalid_argument& refusal) {
      EXPECT_TRUE(std::string_view(refusal.what()).starts_with("field \"ids\": "));
    }
  }
  EXPECT_THROW(tokens_schema("python:0"), std::invalid_argument);
  EXPECT_THROW(tokens_schema(std::string(100'000, '[') + std::string(100'000, ']')),
               std::invalid_argument);
}

TEST(Packing, HasEachTokenOnce) {
  Cases cases(25);
  for (int round = 0; round < 400; ++round) {
    const auto width = static_cast<uint32_t>(1 + cases.below(40));
    const bool whole = round % 2 == 0;
    std::vector<uint32_t> lengths(cases.below(60));
    for (uint32_t& length : lengths) length = cases.below(1 + cases.below(size_t{3} * width));
    const Packing packing(lengths, width, whole);
    std::vector<uint32_t> done(lengths.size());
    for (size_t row = 0; row < packing.rows(); ++row) {
      uint32_t used = 0;
      for (const auto& [document, first, count] : packing.row(row)) {
        ASSERT_EQ(std::exchange(done[document], first + count), first);
        ASSERT_TRUE(!whole || count == std::min(width, lengths[document] - first));
        used += count;
      }
      ASSERT_TRUE(used == width ||
                  (used != 0 && used < width && (whole || row + 1 == packing.rows())));
    }
    ASSERT_EQ(done, lengths);
  }
}

// Threads share the tokenizer, and each segment is counted apart.
TEST(PackedPasses, HaveEachTokenOnceOnAnyThreads) {
  Cases cases(26);
  std::string text;
  for (int line = 0; line < 300; ++line)
    text += concat(R"({"text":")", cases.joined({"one", " two", " 3", ".", "\\n"}, 12), "\"}\n");
  const Schema schema = tokens_schema(tokenizer_for("one two 3. two", 0, 1));
  const auto ids_of = [&](const std::string& bytes, const ReadOptions& options) {
    Sizes sizes = tiny_sizes(64);
    sizes.packed_block = 16;
    Planner planner({memory_input(bytes)}, schema, options, {.sizes = sizes});
    std::vector<int64_t> ids;
    const std::unique_ptr<Pass> pass = planner.pass_at({});
    while (const std::optional<ColumnBatch> batch = pass->next())
      std::ranges::remove_copy(batch->columns[0].leaves().as<int64_t>(), std::back_inserter(ids),
                               999);
    if (options.shuffle) std::ranges::sort(ids);
    return ids;
  };
  for (const std::string& bytes : {text, gzip_in_blocks(text, 200), zstd(text)}) {
    for (const bool shuffle : {false, true}) {
      ReadOptions options{
          .batch_size = 3, .shuffle = shuffle, .threads = 3, .split = Split{0.2, 0.9}};
      const std::vector<int64_t> expected = ids_of(bytes, options);
      options.choice = {.pack = 16, .pack_whole = shuffle};
      ASSERT_FALSE(expected.empty());
      EXPECT_EQ(ids_of(bytes, options), expected);
    }
  }
}

}  // namespace
}  // namespace rowcast::testing
