#include "reader/options.h"

#include <algorithm>
#include <cmath>

#include "schema/require.h"

namespace rowcast {

void check_choice(const ReadOptions& options) {
  constexpr uint32_t kMostPositions = 1 << 24;
  const auto [start, stop] = options.split.value_or(Split());
  require(start >= 0 && start < stop && stop <= 1,
          "split is (start, stop), fractions of the rows with 0 <= start < stop <= 1");
  require(options.split || !options.split_seed, "split_seed needs split, as in split=(0, 0.9)");
  const RowChoice& choice = options.choice;
  require(options.split || choice.split_by.empty(), "split_by needs split, as in split=(0, 0.9)");
  require(std::ranges::none_of(choice.filters, &std::vector<Condition>::empty),
          "each list in filters needs a condition");
  require(!choice.group_length || !choice.group.empty(), "group_length needs group");
  require(choice.group_length.value_or(1) - 1 < kMostColumns,
          "group_length must be from 1 to 1,000,000");
  require(choice.pack.value_or(1) - 1 < kMostPositions, "pack must be from 1 to 2**24");
  require(choice.pack || !choice.pack_whole, "pack_whole needs pack, as in pack=2048");
  require(!choice.pack || choice.group.empty(), "pack and group cannot be used together");
  require(!choice.pack || options.on_error != OnError::mask,
          R"(a packed row holds several records, so none can be masked; use on_error="skip")");
  require(choice.sample.size() <= RowJudge::kMostSamplings,
          "sample is over the limit of 255 values");
  for (const auto& [share, of] : choice.sample) {
    require(share <= 1 && (of ? share >= 0 : share > 0),
            "a share in sample must be at most 1, and ", of ? "not below 0" : "above 0");
    require(!of || choice.group.empty(),
            "sample by value would take rows out of their groups; with group, give one share, as "
            "in sample=0.1");
    require(!of || !choice.pack,
            "a packed row holds several records, so it has no value to sample by; with pack, give "
            "one share, as in sample=0.1, or use a Mix");
  }
}

void check_options(const ReadOptions& options, const Mixture& mixture) {
  require(options.batch_size != 0 && options.batch_size <= INT32_MAX,
          "batch_size must be from 1 to 2**31 - 1");
  const auto [rank, world] = options.shard.value_or(Shard());
  require(rank < world,
          concat("shard is (rank, world) with rank below world, not (", rank, ", ", world, ')'));
  // A window's rows are counted in 32 bits.
  const auto is_size = [](size_t bytes) {
    return bytes == 0 || (bytes >= 1024 && bytes <= size_t{64} << 30);
  };
  require(is_size(options.shuffle_block) && is_size(options.shuffle_window),
          "shuffle_block and shuffle_window are in bytes, from 1 KiB to 64 GiB");
  check_choice(options);
  if (mixture.sources.empty()) return;
  require(options.shuffle, "a Mix needs shuffle=True");
  double shares = 0;
  for (const auto& [files, share] : mixture.sources) {
    require(share >= 0 && files != 0, "each source of a Mix needs files, and a share of 0 or more");
    shares += share;
  }
  require(shares > 0 && std::isfinite(shares), "the shares of a Mix must be finite, and not all 0");
  require(mixture.rows.value_or(1) - 1 < uint64_t{1} << 48, "a Mix's rows must be from 1 to 2**48");
}

}  // namespace rowcast
