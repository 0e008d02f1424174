// The memory of a batch while it is decoded, and the removal of its bad rows.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "decode/engine.h"
#include "rowcast/batch.h"

namespace rowcast {

using Outputs = std::shared_ptr<const std::vector<Output>>;

/// The plan's outputs, then "valid" under OnError::mask.
Outputs outputs_of(const Plan& plan, OnError on_error);

/// Drops or zeroes the bad rows of an output that is not ragged.
void settle_rows(char* data, size_t row_size, size_t rows, std::span<const size_t> bad_rows,
                 OnError on_error);

void write_valid(char* valid, size_t rows, std::span<const size_t> bad_rows);

class BatchBuilder {
 public:
  /// Whether the arrays are likely to be dropped together. Many such may share one block of huge
  /// pages; others share only small blocks, or keeping one array of each batch would keep them all.
  enum class Lifetime : uint8_t { apart, together };

  BatchBuilder(Outputs outputs, OnError on_error, size_t rows, Lifetime lifetime = Lifetime::apart);

  /// Makes room for `rows`, keeping the first `used`. Nothing may be decoding meanwhile.
  void reserve(size_t rows, size_t used);
  [[nodiscard]] size_t capacity() const { return capacity_; }

  /// For a thread that is about to decode these rows while others decode the next.
  void fault_ahead(size_t first_row, size_t rows) const;

  /// For Destination::rows. The span stays valid; `reserve` changes what it holds.
  [[nodiscard]] std::span<char* const> rows() const { return rows_; }

  /// Takes the text, items and bad rows that decoding left. Parts must come in the order of their
  /// rows.
  void absorb(Destination& part);

  /// The text outputs, none of them ragged, from the last call's row to `end_row`, which the parts
  /// absorbed must reach exactly. Valid until `reserve`. `finish` then leaves those arrays null.
  Batch release_text(size_t end_row);

  Batch finish(size_t rows) &&;

 private:
  /// What an array points into, with the text that its elements may point into.
  struct Memory {
    Buffer buffer;
    std::shared_ptr<const Arena> text;
  };

  /// Turns counts into row splits, drops the items of bad rows, and returns how many are left.
  size_t settle_ragged(size_t field, size_t rows);

  Outputs outputs_;
  OnError on_error_;
  size_t capacity_ = 0;
  bool shares_block_;
  size_t block_bytes_;
  std::vector<std::shared_ptr<Memory>> memory_;  ///< For each output.
  std::vector<char*> rows_;
  Destination extras_;
  std::optional<size_t> released_rows_;
};

}  // namespace rowcast
