// One epoch's batches, decoded ahead in parallel and delivered in order.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "reader/batch_job.h"

namespace rowcast {

/// Takes every `of`th batch, so that several processes can share a pass.
struct Turn {
  uint64_t mine = 0;
  uint64_t of = 1;
};

struct PassSetup {
  std::shared_ptr<FileSet> file_set;
  ReadOptions options;
  FileVersions versions;
  std::shared_ptr<const Index> index;  ///< Null to stream.
  uint64_t epoch = 0;
  Turn turn;
};

class Pass {
 public:
  Pass(PassSetup setup, Position start);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// The next batch numbered `least` or more, or nothing at the end. A DecodeError for a record
  /// uses up its batch, and the pass can go on. After any other exception it tries again.
  std::optional<Batch> next(uint64_t least = 0);

  /// Whether `next` would neither read nor wait.
  [[nodiscard]] bool has_batch_ready() const { return job_ && job_->has_more(); }

  /// After the last batch delivered.
  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }
  [[nodiscard]] uint64_t epoch() const { return setup_.epoch; }

 private:
  struct Running;
  void wait_for_job(uint64_t least);
  void forget_threads_of_parent();

  PassSetup setup_;
  Position position_;
  ErrorReport errors_;
  bool ended_ = false;
  pid_t process_;
  std::unique_ptr<BatchJob> job_;
  std::unique_ptr<Running> running_;
};

}  // namespace rowcast
