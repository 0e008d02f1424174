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

  /// The current epoch, from its start unless a state was just loaded.
  std::shared_ptr<Pass> begin(Turn turn = {});
  /// Call it once the user has the pass's last result. If that pass is the last one begun, the
  /// place moves on to it, or to the next epoch if it has ended.
  void follow(const Pass& pass);
  /// The pass's next batch, followed at once.
  std::optional<ColumnBatch> next(Pass& pass);

  void set_epoch(uint64_t epoch);
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }

  std::string state() { return planner_.write_state(place_); }
  /// After so many batches of an epoch, counted from the loaded state if that is in it.
  std::string state_at(uint64_t epoch, uint64_t batch);
  void load_state(std::string_view json);

 private:
  Planner planner_;
  EpochPosition place_;
  std::optional<EpochPosition> loaded_;  ///< Until its epoch is begun from the start.
  bool resuming_ = false;
  std::weak_ptr<Pass> current_;
  std::deque<PassPosition>
      recent_;  ///< Of the last pass, so that a stream needs no index to go back.
  uint64_t recent_epoch_ = 0;
  ErrorReport errors_;
};

}  // namespace rowcast
