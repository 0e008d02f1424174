// Passes over the same files, one after another: the index, the epoch and the place to resume.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reader/pass.h"
#include "reader/state.h"

namespace rowcast {

/// For one thread at a time.
class Epochs {
 public:
  /// The threads and the policy for errors are taken from `options`.
  Epochs(Inputs inputs, const Schema& schema, const ReadOptions& options,
         FileSetOptions extras = {});

  [[nodiscard]] FileSet& file_set() const { return *file_set_; }
  [[nodiscard]] bool needs_index() const { return options_.shuffle || options_.shard; }
  uint64_t num_batches();
  /// Makes sure that the folder holds an index of these very files, or throws.
  void store_index();

  /// A pass that leaves the epoch and the place alone.
  std::shared_ptr<Pass> pass_at(uint64_t epoch, Position start, Turn turn = {});

  /// The current epoch, from its start unless a state was just loaded.
  std::shared_ptr<Pass> begin(Turn turn = {});
  /// The pass's next batch. If it is the last one begun, the place follows it.
  std::optional<Batch> next(Pass& pass);

  void set_epoch(uint64_t epoch);
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }

  const Identity& identity();
  std::string state();
  void load_state(std::string_view json);

 private:
  const std::shared_ptr<const Index>& index_for(const FileVersions& versions);
  std::shared_ptr<const Order> order_of(uint64_t epoch, const FileVersions& versions);

  ReadOptions options_;
  std::shared_ptr<FileSet> file_set_;
  std::shared_ptr<const Index> index_;
  FileVersions versions_;  ///< As the last pass or `identity` found them.
  std::optional<Identity> identity_;

  ReaderState state_;
  bool resuming_ = false;
  std::weak_ptr<Pass> current_;
  ErrorReport errors_;
};

}  // namespace rowcast
