// One epoch's batches, decoded ahead in parallel and delivered in order.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "order/order.h"
#include "reader/batch_job.h"
#include "reader/wanted.h"

namespace rowcast {

struct PassSetup {
  std::shared_ptr<FileSet> files;
  ReadOptions options;
  FileVersions versions;
  std::shared_ptr<const Order> order;  ///< Null to stream the files with no index.
  /// Gives the same order from an index, or null. A streaming pass calls it to skip batches.
  std::function<std::shared_ptr<const Order>()> find_order;
  uint64_t rows_before = 0;     ///< For a stream: the rows that earlier stages of the epoch took.
  uint64_t failed_batches = 0;  ///< Failed batches consume a batch number but no rows.
  Turn turn;
  uint64_t end_batch = UINT64_MAX;
  bool has_positions = false;
  Batching batching;
};

class Pass {
 public:
  Pass(PassSetup setup, PassPosition start);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// The next batch numbered `least` or more, or nothing at the end. A DecodeError for a record
  /// consumes its batch, and the pass can go on. After any other exception, the next call retries.
  std::optional<ColumnBatch> next(uint64_t least = 0);

  /// Skips a batch for which `next` has thrown. A streaming pass treats the file that failed as
  /// ending there.
  void pass_over_failure(uint64_t batch);
  /// Finds the position after a batch by reading only that batch, and ignores its bad records. The
  /// pass must have an order.
  PassPosition position_after(uint64_t batch);

  /// Whether `next` would neither read nor wait.
  [[nodiscard]] bool has_batch_ready();

  /// After the last batch delivered.
  [[nodiscard]] const PassPosition& position() const { return position_; }
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  struct Running;
  void jump_to(uint64_t batch);
  void wait_for_job(uint64_t least);
  void accept(std::unique_ptr<Job> job);
  void forget_threads_of_parent();

  PassSetup setup_;
  PassPosition position_;
  ErrorReport errors_;
  bool ended_ = false;
  /// How many batches to read in one run. A jump resets it to 1, and each finished run doubles it.
  uint64_t run_length_ = UINT64_MAX;
  std::optional<size_t> failed_file_;
  std::set<size_t> abandoned_files_;
  uint64_t forks_;
  std::unique_ptr<BatchJob> job_;
  std::unique_ptr<Running> running_;
};

}  // namespace rowcast
