#include "reader/epochs.h"

#include <algorithm>

namespace rowcast {
namespace {

constexpr size_t kMostRecent = 1024;

}  // namespace

std::shared_ptr<Pass> Epochs::begin(Turn turn) {
  EpochPosition start = resuming_ ? place_ : EpochPosition{place_.epoch};
  std::shared_ptr<Pass> pass = planner_.pass_at(start, turn);
  if (!std::exchange(resuming_, false) && loaded_ && loaded_->epoch == start.epoch) loaded_.reset();
  place_ = std::move(start);
  errors_ = {};
  current_ = pass;
  recent_.clear();
  recent_epoch_ = place_.epoch;
  return pass;
}

void Epochs::follow(const Pass& pass) {
  if (current_.lock().get() != &pass) return;
  const auto counts = [](const ErrorReport& report) {
    return std::tie(report.count, report.empty_rows, report.cut_rows, report.unlabelled);
  };
  if (counts(errors_) != counts(pass.errors())) errors_ = pass.errors();
  if (pass.ended()) return set_epoch(place_.epoch + 1);
  place_.position = pass.position();
  if (recent_.size() == kMostRecent) recent_.pop_front();
  recent_.push_back(place_.position);
}

std::optional<ColumnBatch> Epochs::next(Pass& pass) {
  std::optional<ColumnBatch> batch = pass.next();
  follow(pass);
  return batch;
}

void Epochs::set_epoch(uint64_t epoch) {
  // A training loop sets the epoch that it has just resumed, which must not reset its place.
  if (epoch == place_.epoch) return;
  place_ = {epoch};
  resuming_ = false;
  current_.reset();
}

std::string Epochs::state_at(uint64_t epoch, uint64_t batch) {
  EpochPosition place = loaded_ && loaded_->epoch == epoch ? *loaded_ : EpochPosition{epoch};
  place.position.batch += batch;
  const auto recent = std::ranges::find(recent_, place.position.batch, &PassPosition::batch);
  if (epoch == recent_epoch_ && recent != recent_.end()) {
    place.position = *recent;
  } else if (batch != 0) {
    place.position.stream = {};
    place = planner_.locate(std::move(place));
  }
  return planner_.write_state(place);
}

void Epochs::load_state(std::string_view json) {
  loaded_ = place_ = planner_.read_state(json);
  resuming_ = true;
  current_.reset();
  recent_.clear();
}

}  // namespace rowcast
