// Cuts the records of a pass into batches, and those into tasks.
#pragma once

#include <atomic>
#include <vector>

#include "reader/batch_job.h"
#include "reader/wanted.h"

namespace rowcast {

class Batcher : public JobMaker {
 public:
  Batcher(FileSet& files, const Batching& batching, const BatchBounds& bounds,
          const WantedBatches& wanted, bool drop_remainder)
      : files_(files),
        batching_(batching),
        bounds_(bounds),
        wanted_(wanted),
        drop_remainder_(drop_remainder) {}

  void add(Piece& piece, Pipeline& pipeline) override;
  void finish(Pipeline& pipeline) override;
  void cut_short(Pipeline& pipeline) override;
  [[nodiscard]] bool is_done() const override {
    return is_whole() && job_ != nullptr && job_->has_failed();
  }

  /// Batches before this one are skipped, unless already begun. Any thread may set it.
  std::atomic<uint64_t> least = 0;
  uint64_t empty_rows = 0;  ///< Dropped since the last job began.

 private:
  [[nodiscard]] bool is_whole() const { return batching_.size == Batching::Size::whole; }
  [[nodiscard]] bool has_groups() const { return !files_.options().rows.choice.group.empty(); }
  /// Moves on to the next wanted batch, if there is one.
  bool find_batch();
  /// `piece` starts the batch.
  void open_job(const Piece& piece, Pipeline& pipeline);
  void add_part(bool is_last, Pipeline& pipeline);
  /// Estimates the capacity for a job of unknown size that has `rows` so far.
  [[nodiscard]] size_t estimate_rows(size_t rows) const;
  /// The same for a job that knows its number of groups, but not of records.
  [[nodiscard]] size_t estimate_grouped_rows(size_t rows) const;

  FileSet& files_;
  const Batching& batching_;
  const BatchBounds bounds_;
  const WantedBatches wanted_;
  const bool drop_remainder_;
  Outputs outputs_;
  size_t row_size_ = 0;

  uint64_t batch_ = 0;  ///< The first batch that is not in a job yet.
  BatchJob* job_ = nullptr;
  size_t capacity_ = 0;
  uint64_t job_bytes_ = 0;
  uint64_t all_bytes_ = 0;
  // For the job's next part.
  std::vector<Piece> pieces_;
  size_t rows_ = 0;  ///< A group counts as one row.
  size_t records_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rowcast
