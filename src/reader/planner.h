// Turns a place into a pass: it holds the files, the options and the index.
#pragma once

#include <functional>
#include <memory>

#include "reader/cuts.h"
#include "reader/pass.h"
#include "reader/state.h"

namespace rowcast {

/// Which rows a rank has in a shuffled epoch.
enum class Shares : uint8_t {
  of_the_epoch,
  /// Those of epoch 0, in a new order. Ranks that are in different epochs then still read each row
  /// once between them.
  fixed,
};

/// For one thread at a time.
class Planner {
 public:
  /// The threads and the policy for errors are taken from `options`.
  Planner(const Inputs& inputs, const Schema& schema, const ReadOptions& options,
          FileSetOptions extras = {}, const Mixture& mixture = {});
  /// For one pass over the rows that the set's own options choose, with no bound on a batch's size.
  explicit Planner(std::shared_ptr<FileSet> files);

  [[nodiscard]] FileSet& files() const { return *files_; }
  [[nodiscard]] const ReadOptions& options() const { return options_; }
  /// A batch of no rows, with every batch's outputs. They come from the schema alone until a file
  /// with a record is opened.
  [[nodiscard]] ColumnBatch empty_batch() const;
  /// Whether a pass from this place needs its rows counted.
  [[nodiscard]] bool needs_index(const EpochPosition& place = {}) const;
  /// Whether one rank reads the rows in file order, so that a file offset can mark its place.
  [[nodiscard]] bool reads_everything_in_order(const EpochPosition& place) const;
  /// The batches in the epoch, or in what its earlier stages left.
  uint64_t num_batches(const EpochPosition& place = {});
  /// Makes sure that the folder holds an index of these very files, or throws.
  void store_index();
  /// Cuts the files as `cut_into_shards` does. Options that count rows allow only one shard.
  std::vector<std::string> shards(Cutting cutting);

  std::unique_ptr<Pass> pass_at(const EpochPosition& place, Turn turn = {},
                                Shares shares = Shares::of_the_epoch, Batching batching = {});
  /// The place after so many batches, with its position in the files if it has one.
  EpochPosition locate(EpochPosition place);

  /// Identifies the files as the last pass found them, or else as they are.
  const Identity& identity();
  /// Checks the files' versions, and drops what was cached if they changed.
  void refresh();
  std::string write_state(const EpochPosition& place);
  /// Whether this Identity::files names the files that an earlier release chose, and not the
  /// current ones. See Standing::was_read.
  bool has_earlier_files(uint64_t files);
  /// Warns if the state was saved with another schema.
  EpochPosition read_state(std::string_view json);

 private:
  /// The planner that the place belongs to, if that is not this one.
  Planner* other_for(const EpochPosition& place);
  IndexSums index_sums();
  const Index& index();
  std::shared_ptr<const Index> build(IndexOptions options);
  /// Whether a pass that needs no index is better off with one.
  bool gains_by_index(const EpochPosition& place, Turn turn);
  bool finds_stored_index();
  void warn_of_streams(const Order& order, uint64_t window);
  void warn_of_few_blocks(uint64_t block);
  std::shared_ptr<const Order> order_of(const EpochPosition& place, Shares shares);
  [[nodiscard]] Stage stage() const;
  ShuffleSizes shuffle_sizes(bool has_first_order);
  uint32_t framing();
  void check_position(const FilePosition& position);

  ReadOptions options_;
  Mixture mixture_;
  std::function<Planner()> make_earlier_;  ///< Set if the earlier files differ.
  std::shared_ptr<Planner> earlier_;
  std::shared_ptr<FileSet> files_;
  FileVersions versions_;
  std::shared_ptr<const Index> index_;
  std::optional<Identity> identity_;
  std::optional<uint32_t> framing_;
  std::optional<IndexSums> index_sums_;
  std::optional<bool> jumps_are_costly_;
  bool has_warned_of_streams_ = false;
  bool has_warned_of_few_blocks_ = false;
};

}  // namespace rowcast
