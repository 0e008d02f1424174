// Random access to batches by number, for a framework that keeps the position itself.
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
  /// Finds or makes the planner for a key. The process caches the last few.
  static std::shared_ptr<SharedPlanner> find(const std::string& key,
                                             const std::function<Planner()>& make);
  explicit SharedPlanner(Planner made) : planner(std::move(made)) {}

  std::mutex mutex;
  Planner planner;
};

/// The cursor: all that the framework stores between two batches.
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
  /// The checkpoint's Identity::files, if that differs from the dataset's.
  std::optional<uint64_t> other_files;
};

/// A result depends only on the arguments, and open passes are just a cache. The one exception is a
/// failed batch, which yields no cursor, so its pass remembers where to go on.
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

  /// After the last batch there is no `batch`, and `outputs` says what one would have held, unless
  /// the files cannot be opened.
  struct Result {
    std::optional<ColumnBatch> batch;
    Outputs outputs;
  };
  /// Reads a batch, and moves `at` past it. `name` tells apart the sets of files that are read at
  /// the same time.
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
    uint64_t first_batch = 0;  ///< The pass's batch that callers number 0.
    bool has_delivered = false;
  };

  std::list<OpenPass> take_pass(std::string_view name, const CursorPosition& at, uint64_t number);
  void begin(OpenPass& open, const CursorPosition& at, uint64_t number) const;
  void keep(std::list<OpenPass>& mine);

  const Options options_;
  std::mutex mutex_;
  std::list<OpenPass> open_;
  /// The last number for which no pass could be begun.
  std::optional<uint64_t> last_failed_begin_;
};

}  // namespace rowcast
