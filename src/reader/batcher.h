// Cuts the records of a pass into batches, and those into tasks.
#pragma once

#include <atomic>
#include <vector>

#include "reader/batch_job.h"
#include "reader/wanted.h"

namespace rowcast {

class Batcher : public JobMaker {
 public:
  Batcher(FileSet& files, const BatchBounds& bounds, const WantedBatches& wanted,
          bool drop_remainder)
      : files_(files), bounds_(bounds), wanted_(wanted), drop_remainder_(drop_remainder) {}

  void add(Piece& piece, Pipeline& pipeline) override;
  void finish(Pipeline& pipeline) override;

  /// Batches before this one that are not begun yet are passed over. Any thread may set it.
  std::atomic<uint64_t> least = 0;
  uint64_t empty_rows = 0;  ///< Dropped since the last job began.

 private:
  /// Moves on to the next wanted batch, if there is one.
  bool find_batch();
  /// `piece` starts the batch.
  void open_job(const Piece& piece, Pipeline& pipeline);
  void add_part(bool is_last, Pipeline& pipeline);

  FileSet& files_;
  const BatchBounds bounds_;
  const WantedBatches wanted_;
  const bool drop_remainder_;
  Outputs outputs_;
  size_t row_size_ = 0;

  uint64_t batch_ = 0;  ///< The first that no job has.
  BatchJob* job_ = nullptr;
  bool is_sized_ = false;
  std::vector<BatchJob::Part*> unstarted_;
  // For the job's next part.
  std::vector<Piece> pieces_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rowcast
