// The columns of a batch while threads decode parts of it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "column/column.h"
#include "rowcast/error.h"

namespace rowcast {

/// One depth of a column that is being built: elements, or the int64 counts of lists' items.
struct Level {
  char* extend(size_t count, size_t size) {
    length += count;
    return values.extend(count * size);
  }

  GrowingBuffer values;
  size_t length = 0;
  std::vector<uint64_t> nulls;
};

/// For each output, if any is text.
using TextStores = std::shared_ptr<TextStore[]>;

/// Where one part of a batch is decoded to. Depth 0 has a fixed size to a row, and goes straight to
/// the batch's own `rows`. What lies deeper is kept here until the builder absorbs it: the counts
/// of inner lists, then the values, then the keys of pairs.
struct Destination {
  /// Of depth 0, only the nulls are here. They count from `first_row`.
  Level& level(size_t output, size_t depth) {
    levels.resize(rows.size());
    if (levels[output].size() <= depth) levels[output].resize(depth + 1);
    return levels[output][depth];
  }

  std::span<char* const> rows;  ///< For each output, the batch's first row.
  size_t first_row = 0;
  /// How many rows the arrays have, if they are pooled. Fresh pages are in the cache once cleared.
  size_t batch_rows = 0;
  TextStores text;
  // If the part's text is kept apart from the batch: what `rows` points to, and the text's views.
  std::vector<char*> own_rows;
  std::shared_ptr<char> own_views;
  std::vector<std::vector<Level>> levels;
  std::vector<size_t> bad_rows;  ///< In rising order. What was written for them is meaningless.
  uint64_t unlabelled = 0;       ///< Conversations that are not reported yet.
  /// How many more items the padded lists inside ragged ones may have. A byte can ask for many.
  size_t padded_left = SIZE_MAX;
};

class BatchBuilder {
 public:
  /// Whether the columns are likely to be dropped together. Many such may share one block of huge
  /// pages; others share only small blocks, or keeping one column of each batch would keep them
  /// all.
  enum class Lifetime : uint8_t { apart, together };

  /// Text that is not ragged can be released part by part, so that its memory is used again.
  /// `finish` then leaves the text columns empty.
  enum class Text : uint8_t { kept, released };

  BatchBuilder(Outputs outputs, OnError on_error, Lifetime lifetime = Lifetime::apart,
               Text text = Text::kept);

  /// Makes room for `rows`, and keeps those that it has. Nothing may be decoding meanwhile.
  /// `allocate` is called once for each output, in order.
  void reserve(size_t rows, Allocator allocate = nullptr);
  [[nodiscard]] size_t capacity() const { return capacity_; }
  /// For a thread that is about to decode these rows while others decode the next.
  void fault_ahead(RowRange rows) const;

  /// It is ready for use once `reserve` has made room.
  [[nodiscard]] Destination destination(size_t first_row) const;
  /// Lets the part that is to be absorbed next add to what the builder has, which saves a copy.
  void lend_levels(Destination& part);
  /// Parts must come in the order of their rows.
  void absorb(Destination& part);

  // These three are for Text::released.
  /// Later destinations get new stores.
  void start_new_text();
  /// Gives a part of so many rows its own memory for text, before it is decoded.
  void keep_text_apart(Destination& part, size_t rows) const;
  /// The text columns of the part that was absorbed last.
  ColumnBatch release_text(const Destination& part, size_t rows) const;

  /// Drops the bad rows, or makes them blank.
  ColumnBatch finish(size_t rows) &&;

 private:
  ColumnData column_of(size_t output, size_t rows);
  [[nodiscard]] std::vector<RowRange> kept_of(RowRange rows) const;

  Outputs outputs_;
  OnError on_error_;
  Lifetime lifetime_;
  bool releases_text_;
  size_t capacity_ = 0;
  bool is_reserved_ = false;
  std::vector<std::shared_ptr<Buffer>> buffers_;  ///< Unless an allocator gave the memory.
  std::vector<std::shared_ptr<char>> memory_;
  std::vector<char*> rows_;
  Destination all_;
};

}  // namespace rowcast
