// The decoding of a whole read, of one batch, or of a run of small ones.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "reader/position.h"

namespace rowcast {

/// Receives the text columns of a whole read a few parts at a time, so that the read need not keep
/// them. `first` is set on the first call, and again if the read starts over.
using TextSink = std::function<void(std::span<const ColumnBatch> text, bool first)>;

/// How a pass makes its batches, beyond what ReadOptions say.
struct Batching {
  enum class Size : uint8_t {
    by_rows,
    by_piece,  ///< One batch for each piece that is read.
    whole,
  };

  Size size = Size::by_rows;
  MakeInspector inspect;
  TextSink sink;  ///< Only for a whole read with no ragged text.
};

/// A batch of no rows, shaped as a pass would shape it. `outputs` are those of the records.
ColumnBatch empty_batch(Outputs outputs, OnError on_error, const RowChoice& choice);

/// A job's parts are decoded straight into their rows, on any threads. The last part to end
/// finishes the batch.
class BatchJob : public Job {
 public:
  struct Part {
    std::vector<Piece> pieces;
    size_t rows = 0;
    size_t capacity = 0;  ///< The rows to make room for, if its own do not fit.
    Destination to;
    std::unique_ptr<Inspector> inspector;
    bool calls_sink = false;
    std::map<size_t, ErrorReport> errors;  ///< By batch, from the job's first.
    std::vector<FilePosition> ends;        ///< Of the batches that end in it.
    std::optional<FilePosition> last;
    bool is_decoded = false;
  };

  BatchJob(Outputs outputs, const FileSetOptions& options, const Batching& batching,
           const BatchBounds& bounds, uint64_t first_batch, size_t batches);

  // The methods from here to `has_failed` are called in the pipeline's serial step.
  /// The rows of its first `batches`, if the files do not end first.
  [[nodiscard]] size_t rows_of(size_t batches) const;
  [[nodiscard]] size_t rows() const { return rows_; }
  /// The rows that it still needs. A group counts as one row.
  [[nodiscard]] size_t lacking_rows() const {
    return rows_of(batches_) - (has_groups_ ? group_sizes_.size() : rows_);
  }
  Part& add_part(std::vector<Piece> pieces, size_t capacity, bool is_last);
  /// Discards the job. Call it instead of adding a last part.
  void drop() { dropped_ = true; }
  /// Whether a bad record or an exception has made the rest of it needless.
  [[nodiscard]] bool has_failed() const { return failed_; }

  void decode(Part& part, Engine& engine);

  [[nodiscard]] bool has_more() const { return !dropped_ && taken_ < batches_; }
  struct Result {
    ColumnBatch batch;  ///< Meaningless if it has errors under OnError::raise.
    PassPosition after;
    const ErrorReport* errors;  ///< Null if there is nothing to report.
  };
  Result take();

  uint64_t empty_rows = 0;  ///< Empty rows that were dropped before or among its rows.

 private:
  [[nodiscard]] size_t batch_of(size_t row) const;
  void note_positions(Part& part) const;
  /// Absorbs the parts at the front that are decoded. Needs `absorbing_`.
  void absorb_parts();
  void finish();
  void finish_groups();

  const Batching& batching_;
  OnError on_error_;
  /// The policy for decoding. With several batches, `raise` becomes `skip`, so that a bad record
  /// fails only its own batch.
  OnError policy_;
  bool has_threads_;
  BatchBounds bounds_;
  uint64_t first_batch_;
  size_t batches_;  ///< One, if it has groups.
  bool has_groups_;
  std::optional<uint32_t> group_length_;
  bool packs_;

  size_t rows_ = 0;
  std::vector<uint32_t> group_sizes_;
  size_t bytes_since_sink_ = 0;
  bool dropped_ = false;

  std::mutex listing_;  ///< Guards `parts_`, and their `is_decoded`.
  std::deque<Part> parts_;
  std::atomic<size_t> unfinished_ = 1;  ///< Starts at 1, which stands for the last part.
  std::atomic<bool> failed_ = false;
  std::shared_mutex moving_;  ///< Locked exclusively while the builder reallocates.
  std::mutex absorbing_;
  std::optional<BatchBuilder> builder_;
  std::vector<size_t> skipped_;  ///< Only with groups.
  std::vector<ColumnBatch> for_sink_;
  bool has_called_sink_ = false;

  ColumnBatch whole_;
  std::vector<Allocator> allocators_;  ///< For the batches that are cut from it.
  std::vector<std::unique_ptr<Inspector>> inspectors_;
  std::map<size_t, ErrorReport> errors_;
  std::vector<FilePosition> ends_;
  FilePosition last_;
  size_t taken_ = 0;
  size_t taken_rows_ = 0;
};

}  // namespace rowcast
