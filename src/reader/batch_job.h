// The decoding of one batch, or of a run of small ones.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "decode/batch_builder.h"
#include "decode/batch_cutter.h"
#include "reader/position.h"

namespace rowcast {

/// Its parts decode straight into their rows, on any threads. The last to end finishes the batch.
class BatchJob : public Job {
 public:
  struct Part {
    std::vector<Piece> pieces;
    size_t first_row = 0;
    Destination to;
    std::map<size_t, ErrorReport> errors;  ///< By batch, from the job's first.
    std::vector<FilePosition> ends;        ///< Of the batches that end in it.
    std::optional<FilePosition> last;
  };

  BatchJob(Outputs outputs, OnError on_error, const BatchBounds& bounds, uint64_t first_batch,
           size_t batches);

  // These are serial.
  /// The rows of its first `batches`, if the files do not end first.
  [[nodiscard]] size_t rows_of(size_t batches) const;
  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t lacking_rows() const { return rows_of(batches_) - rows_; }
  /// No part may be decoded before it is called.
  void set_capacity(size_t rows) { capacity_ = rows; }
  Part& add_part(std::vector<Piece> pieces, bool is_last);
  /// In place of its last part.
  void drop() { dropped_ = true; }

  void decode(Part& part, Engine& engine);

  [[nodiscard]] bool has_more() const { return !dropped_ && taken_ < batches_; }
  struct Result {
    Batch batch;  ///< Meaningless if it has errors under OnError::raise.
    PassPosition after;
    const ErrorReport* errors;  ///< Null if there is nothing to report.
  };
  Result take();

  uint64_t empty_rows = 0;  ///< Dropped on the way here.

 private:
  [[nodiscard]] size_t batch_of(size_t row) const;
  void note_positions(Part& part) const;
  void finish();

  Outputs outputs_;
  OnError on_error_;
  /// A bad record spoils only its own batch, so those after it are still decoded.
  OnError policy_;
  BatchBounds bounds_;
  uint64_t first_batch_;
  size_t batches_;

  size_t rows_ = 0;
  size_t capacity_ = 0;
  std::deque<Part> parts_;
  std::atomic<size_t> unfinished_ = 1;  ///< The last part counts from the start.
  std::mutex allocating_;
  std::optional<BatchBuilder> builder_;
  bool dropped_ = false;

  BatchCutter cutter_;
  std::map<size_t, ErrorReport> errors_;
  std::vector<FilePosition> ends_;
  size_t taken_ = 0;
};

}  // namespace rowcast
