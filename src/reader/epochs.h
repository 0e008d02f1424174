// The one owner of a reader's epoch and position.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reader/planner.h"

namespace rowcast {

/// For one thread at a time.
class Epochs {
 public:
  explicit Epochs(Planner planner) : planner_(std::move(planner)) {}

  [[nodiscard]] Planner& planner() { return planner_; }

  /// Starts a pass over the current epoch, from its start unless a state was just loaded.
  std::shared_ptr<Pass> begin(Turn turn = {});
  /// Call it after delivering each result of a pass. If that is the latest pass, the reader's place
  /// moves to the pass's position, or to the next epoch if the pass has ended.
  void follow(const Pass& pass);
  /// Takes the pass's next batch, and calls `follow`.
  std::optional<ColumnBatch> next(Pass& pass);

  void set_epoch(uint64_t epoch);
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }

  std::string state() { return planner_.write_state(place_); }
  /// The state after `batch` batches of an epoch. In the epoch of a loaded state, they are counted
  /// from that state.
  std::string state_at(uint64_t epoch, uint64_t batch);
  void load_state(std::string_view json);

 private:
  Planner planner_;
  EpochPosition place_;
  std::optional<EpochPosition> loaded_;  ///< Kept until its epoch is restarted.
  bool resuming_ = false;
  std::weak_ptr<Pass> current_;
  /// The last pass's latest positions, so that `state_at` can go back without an index.
  std::deque<PassPosition> recent_;
  uint64_t recent_epoch_ = 0;
  ErrorReport errors_;
};

}  // namespace rowcast
