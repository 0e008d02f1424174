// Batches by their numbers, for a framework that keeps the place itself and may ask for any.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "reader/planner.h"

namespace rowcast {

/// A planner that outlives the passes over it, and so keeps its index.
struct SharedPlanner {
  /// The last few keys are remembered for the process.
  static std::shared_ptr<SharedPlanner> find(const std::string& key,
                                             const std::function<Planner()>& make);
  explicit SharedPlanner(Planner made) : planner(std::move(made)) {}

  std::mutex mutex;
  Planner planner;
};

/// All that the framework stores between two batches.
struct CursorPosition {
  enum class Kind : uint8_t {
    first_order = 1,
    usual,
    fixed_shares,
    resumed,  ///< The rest of the state's epoch. Batches are counted from the state.
  };

  Kind kind = Kind::usual;
  uint64_t epoch = 0;
  PassPosition position;
  /// Identity::files, if a checkpoint has others than the dataset.
  std::optional<uint64_t> other_files;
};

/// The result depends only on what is asked. The passes that it keeps open only save time, but for
/// one thing: a batch that failed has no bookmark, so they remember where to go on after it.
class NumberedBatches {
 public:
  struct Options {
    std::string state;
    std::optional<uint64_t> batches;  ///< In an epoch, if they were counted.
    size_t most_open = 2;
    bool gives_notices = true;
    std::function<void(const std::string&)> warn;
  };

  explicit NumberedBatches(Options options) : options_(std::move(options)) {}

  /// Moves `at` past the batch. There is none after the last, and then `outputs` says what one
  /// would have held, unless the files cannot be opened. `name` tells apart the sets of files that
  /// are read at once.
  struct Result {
    std::optional<ColumnBatch> batch;
    Outputs outputs;
  };
  Result read(std::string_view name, const std::function<std::shared_ptr<SharedPlanner>()>& open,
              CursorPosition& at, uint64_t number);

 private:
  struct OpenPass {
    ~OpenPass();

    const Options* options = nullptr;
    std::string name;
    std::shared_ptr<SharedPlanner> shared;
    std::unique_ptr<Pass> pass;
    CursorPosition begun;
    uint64_t first_batch = 0;  ///< The one with the number 0.
    bool has_delivered = false;
  };

  std::list<OpenPass> take_pass(std::string_view name, const CursorPosition& at, uint64_t number);
  void begin(OpenPass& open, const CursorPosition& at, uint64_t number) const;
  void keep(std::list<OpenPass>& mine);

  const Options options_;
  std::mutex mutex_;
  std::list<OpenPass> open_;
  std::optional<uint64_t> unbegun_;  ///< The last number for which no pass could be begun.
};

}  // namespace rowcast
