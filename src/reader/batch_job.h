// The decoding of one batch, or of a run of small ones.
#pragma once

#include <map>
#include <optional>

#include "decode/batch_builder.h"
#include "decode/batch_cutter.h"
#include "reader/batcher.h"
#include "scan/pipeline.h"

namespace rowcast {

class BatchJob : public Job {
 public:
  BatchJob(Rows rows, Outputs outputs, OnError on_error);

  void run(Engine& engine) override;

  /// Whether it comes after the pass's last batch, and has only `empty_rows` to tell.
  [[nodiscard]] bool is_end() const { return rows_.ends.empty(); }
  [[nodiscard]] uint64_t empty_rows() const { return rows_.empty_rows; }
  [[nodiscard]] bool has_more() const { return taken_ < rows_.ends.size(); }

  struct Result {
    Batch batch;  ///< Meaningless if it has errors under OnError::raise.
    const Position& after;
    const ErrorReport* errors;  ///< Null if there is nothing to report.
  };
  Result take();

 private:
  Rows rows_;
  Outputs outputs_;
  OnError on_error_;
  BatchCutter cutter_;
  std::map<size_t, ErrorReport> errors_;  ///< By the batch's place in `rows_.ends`.
  size_t taken_ = 0;
};

}  // namespace rowcast
