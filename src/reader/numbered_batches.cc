#include "reader/numbered_batches.h"

#include <algorithm>

#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "schema/require.h"

namespace rowcast {

std::shared_ptr<SharedPlanner> SharedPlanner::find(const std::string& key,
                                                   const std::function<Planner()>& make) {
  constexpr size_t kRemembered = 4;
  static std::mutex mutex;
  static auto& recent = *new std::list<std::pair<std::string, std::shared_ptr<SharedPlanner>>>;
  const std::scoped_lock lock(mutex);
  const auto found =
      std::ranges::find_if(recent, [&](const auto& entry) { return entry.first == key; });
  if (found == recent.end()) {
    recent.emplace_front(key, std::make_shared<SharedPlanner>(make()));
  } else {
    recent.splice(recent.begin(), recent, found);
  }
  if (recent.size() > kRemembered) recent.pop_back();
  return recent.front().second;
}

NumberedBatches::OpenPass::~OpenPass() {
  if (!pass) return;
  const std::string summary = summarize(pass->errors(), shared->planner.options().on_error);
  if (!summary.empty()) options->warn(summary);
}

// Takes an open pass that has reached the cursor and not passed the batch, if there is one.
std::list<NumberedBatches::OpenPass> NumberedBatches::take_pass(std::string_view name,
                                                                const CursorPosition& at,
                                                                uint64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(open_, [&](const OpenPass& open) {
    const uint64_t reached = open.pass->position().batch - open.first_batch;
    // Until a batch is delivered the cursor has no fixed epoch, and each call draws a new one.
    const bool is_same = (open.begun.epoch == at.epoch && open.begun.kind == at.kind) ||
                         (!open.has_delivered && at.position.batch == 0);
    return open.name == name && open.begun.other_files == at.other_files && is_same &&
           reached >= at.position.batch && reached <= number;
  });
  std::list<OpenPass> mine;
  if (found != open_.end()) mine.splice(mine.end(), open_, found);
  return mine;
}

void NumberedBatches::begin(OpenPass& open, const CursorPosition& at, uint64_t number) const {
  using Kind = CursorPosition::Kind;
  const std::scoped_lock lock(open.shared->mutex);
  Planner& planner = open.shared->planner;
  if (options_.batches && planner.num_batches() != *options_.batches) {
    throw FileError(planner.files().inputs()[0]->name(),
                    "the files have changed since the dataset was made; make it again");
  }
  EpochPosition place{.epoch = at.epoch, .has_first_order = at.kind == Kind::first_order};
  if (at.kind == Kind::resumed) place = planner.read_state(options_.state);
  open.first_batch = place.position.batch;
  if (at.other_files) {
    require(planner.has_earlier_files(*at.other_files),
            "cannot resume: the checkpoint was saved with other files");
    place.has_earlier_files = true;
  }
  if (place.has_earlier_files && options_.batches) {
    // TensorFlow asks for the batches that the dataset has counted.
    const uint64_t left = planner.num_batches(place) - open.first_batch;
    require(at.kind == Kind::resumed ? left <= *options_.batches : left == *options_.batches,
            "cannot resume: the epoch was begun by a release that chose other files from these "
            "folders, globs or archives; to finish it, give those files as a list of paths");
  }
  if (at.position.batch != 0 && at.position.batch <= number)
    place.position = {open.first_batch + at.position.batch, at.position.stream};
  open.begun = at;
  open.pass = planner.pass_at(place, {},
                              at.kind == Kind::fixed_shares ? Shares::fixed : Shares::of_the_epoch);
}

void NumberedBatches::keep(std::list<OpenPass>& mine) {
  const std::scoped_lock lock(mutex_);
  open_.splice(open_.begin(), mine);
  if (open_.size() > options_.most_open) mine.splice(mine.end(), open_, std::prev(open_.end()));
}

NumberedBatches::Result NumberedBatches::read(
    std::string_view name, const std::function<std::shared_ptr<SharedPlanner>()>& open_files,
    CursorPosition& at, uint64_t number) {
  std::list<OpenPass> mine = take_pass(name, at, number);
  if (mine.empty()) {
    OpenPass& open = mine.emplace_back();
    open.options = &options_;
    open.name = name;
    try {
      open.shared = open_files();
      begin(open, at, number);
    } catch (const FileError&) {
      // Uncounted batches have no end, so a caller that ignores errors would ask for ever. End the
      // epoch at the second failure in a row.
      const std::scoped_lock lock(mutex_);
      if (std::exchange(last_failed_begin_, number) != number - 1 || options_.batches) throw;
      return {};
    }
  }
  OpenPass& open = mine.front();
  FileSet& files = open.shared->planner.files();
  Result result;
  try {
    result.batch = open.pass->next(open.first_batch + number);
  } catch (const std::runtime_error&) {
    open.pass->pass_over_failure(open.first_batch + number);
    keep(mine);
    throw;
  }
  for (const std::string& notice : files.take_notices()) {
    if (options_.gives_notices || at.other_files) options_.warn(notice);
  }
  open.has_delivered = true;
  at = {open.begun.kind, open.begun.epoch, open.pass->position(), at.other_files};
  at.position.batch -= open.first_batch;
  if (!result.batch) result.outputs = files.outputs();
  if (result.batch && number + 1 != options_.batches) keep(mine);
  return result;
}

}  // namespace rowcast
