#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/api.h"
#include "rowcast/batch.h"
#include "rowcast/error.h"
#include "rowcast/schema.h"

namespace rowcast {

/// One of `world` processes that divide each epoch's rows among them.
struct Shard {
  uint32_t rank = 0;
  uint32_t world = 1;
};

/// A range of the rows, as fractions from 0 to 1.
struct Split {
  double start = 0;
  double stop = 1;
};

/// Sources that are mixed by share in every window. A short one repeats, and a long one is drawn
/// afresh each epoch.
struct Mix {
  struct Source {
    std::vector<std::string> files;
    double share = 1;
  };

  explicit Mix(std::vector<Source> mixed, std::optional<uint64_t> epoch_rows = std::nullopt)
      : sources(std::move(mixed)), rows(epoch_rows) {}

  std::vector<Source> sources;
  std::optional<uint64_t> rows;  ///< Rows in an epoch. By default, the sum over all sources.
};

/// A test of one value in each row. A missing value passes none.
struct Condition {
  enum class Test : uint8_t { equal, unequal, less, at_most, greater, at_least, among, not_among };
  /// How to read `values`: as they are, as bools, or as ISO 8601 times.
  enum class Meaning : uint8_t { plain, bools, times };

  std::string name;  ///< A field, or else a column or a folder's key.
  Test test = Test::equal;
  std::vector<Value> values;  ///< Exactly one, except for `among` and `not_among`.
  Meaning meaning = Meaning::plain;
};

/// A share of the rows, drawn afresh each epoch.
struct Sampling {
  double share = 1;
  /// Applies to the rows that pass this condition and no earlier one. If unset, to all other rows.
  std::optional<Condition> of;
};

/// Which rows are read, and which stay together. Names are as in a Condition.
struct RowChoice {
  /// A row is kept if it passes every condition of any one list.
  std::vector<std::vector<Condition>> filters;
  std::optional<uint64_t> limit;
  /// Consecutive rows with the same value form a group. Batches then count groups, and gain
  /// "group_splits".
  std::string group;
  /// Cuts or pads each group to this many rows. Batches gain "group_mask" in place of the splits.
  std::optional<uint32_t> group_length;
  std::string split_by;  ///< Rows are assigned to the split by a hash of this value.
  std::vector<Sampling> sample;
  /// Packs the documents of the schema's one list of ids into rows of this many positions. Batches
  /// are then "input_ids", "labels" and "position_ids".
  std::optional<uint32_t> pack;
  bool pack_whole = false;  ///< Cut only the documents that are longer than a row.
};

struct ReadOptions {
  size_t batch_size = 1024;
  bool shuffle = false;
  uint64_t seed = 0;
  std::optional<Shard> shard;
  bool drop_remainder = false;
  OnError on_error = OnError::raise;
  size_t threads = 0;  ///< 0 means every core that the process may use.
  /// The folder that holds indexes. Empty for `ROWCAST_INDEX`, or else the user's cache.
  std::string index;
  size_t shuffle_block = 0;    ///< Bytes that move together. 0 is the default.
  size_t shuffle_window = 0;   ///< Bytes whose rows are shuffled together. 0 is the default.
  std::optional<Split> split;  ///< Of the rows in file order, unless there is a `split_seed`.
  std::optional<uint64_t> split_seed;
  RowChoice choice;
};

/// Batches from files, named by paths or globs. For one thread at a time.
class ROWCAST_API Reader {
 public:
  Reader(const std::vector<std::string>& files, const Schema& schema,
         const ReadOptions& options = {});
  /// Needs `options.shuffle`.
  Reader(const Mix& mix, const Schema& schema, const ReadOptions& options);

  /// The next batch. At the end of an epoch it returns nothing once, and then starts the next.
  std::optional<Batch> next();

  /// The number of batches in an epoch. This indexes the files.
  uint64_t num_batches();
  void set_epoch(uint64_t epoch);
  /// What the current or last epoch skipped or masked.
  [[nodiscard]] const ErrorReport& errors() const;
  /// The place after the last batch, as versioned JSON. It is the same on every rank.
  std::string state();
  /// The state after `batch` batches of an epoch. In the epoch of a loaded state, they are counted
  /// from that state.
  std::string state_at(uint64_t epoch, uint64_t batch);
  /// Resumes from a state. With another world or batch size, the epoch's remaining rows are divided
  /// afresh.
  void load_state(std::string_view json);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A schema with a field for each column, from a sample of the files.
ROWCAST_API Schema infer(const std::vector<std::string>& files, const Dialect& dialect = {});

/// The schema with its unset options filled in as reading these files would.
ROWCAST_API Schema resolve(const Schema& schema, const std::vector<std::string>& files);

}  // namespace rowcast
