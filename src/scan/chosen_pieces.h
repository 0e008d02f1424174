// The records that filters and a limit keep, in file order, with no index.
#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "scan/file_set.h"
#include "scan/pipeline.h"

namespace rowcast {

/// Wraps another source. Tasks judge each of its chunks, and remove the rejected records in place.
class ChosenPieces : public PieceSource {
 public:
  /// `row` is the number that the first kept record gets. `kept_before` counts the records that
  /// were kept before the source's start, for the limit.
  ChosenPieces(const FileSet& files, std::unique_ptr<PieceSource> source, uint64_t row,
               uint64_t kept_before);

  std::optional<Piece> take(Executor& executor) override;
  void load_ahead(Executor& executor) override;
  [[nodiscard]] bool ended() const override {
    return left_ == 0 || (judging_.empty() && !failure_ && source_->ended());
  }
  [[nodiscard]] std::optional<size_t> current_file() const override {
    return source_->current_file();
  }

 private:
  struct Judging {
    Piece piece;
    TaskGroup task;
  };
  struct Lane {
    Engine engine;
    Verdicts verdicts;
  };

  void start_judging(Executor& executor);
  void drop_records(Piece& piece, Lane& lane) const;

  const FileSet& files_;
  std::unique_ptr<PieceSource> source_;
  uint64_t row_;
  uint64_t left_;
  bool has_kept_;
  bool has_dropped_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::deque<Judging> judging_;
  /// Thrown after the pieces in `judging_`, unless the limit ends the pass first.
  std::exception_ptr failure_;
};

}  // namespace rowcast
