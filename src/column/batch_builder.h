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

/// A store for each output, or null if no output has text.
using TextStores = std::shared_ptr<TextStore[]>;

/// Where one thread decodes one part of a batch. Depth 0 has a fixed size per row, and goes
/// straight to the batch's arrays in `rows`. Deeper levels are kept here until the builder absorbs
/// them: the counts of inner lists, then the values, then the keys of pairs.
struct Destination {
  /// The Level of depth 0 holds only nulls, which count from `first_row`.
  Level& level(size_t output, size_t depth) {
    levels.resize(rows.size());
    if (levels[output].size() <= depth) levels[output].resize(depth + 1);
    return levels[output][depth];
  }

  std::span<char* const> rows;  ///< For each output, the batch's first row.
  size_t first_row = 0;
  /// The number of rows in the arrays if they come from the pool, and otherwise 0. It decides on
  /// non-temporal stores, which do not pay for fresh pages: clearing those puts them in the cache.
  size_t batch_rows = 0;
  TextStores text;
  // Set by `keep_text_apart`: the array that `rows` points to, and the memory for the text views.
  std::vector<char*> own_rows;
  std::shared_ptr<char> own_views;
  std::vector<std::vector<Level>> levels;
  std::vector<size_t> bad_rows;  ///< In rising order. What was written for them is meaningless.
  uint64_t unlabelled = 0;       ///< Conversations with no label, not yet reported.
  /// How many more items the padded lists inside ragged ones may have. This bounds a request, in
  /// which one byte of input can ask for many items.
  size_t padded_left = SIZE_MAX;
};

/// Owns a batch's arrays until `finish`. Threads may decode into different Destinations at once.
class BatchBuilder {
 public:
  /// Whether the columns are likely to be freed together. If so, they may share one block of huge
  /// pages. If not, they share only small blocks, so that keeping one column does not pin the rest.
  enum class Lifetime : uint8_t { apart, together };

  /// Text that is not ragged can be released part by part, so that its memory is used again.
  /// `finish` then leaves the text columns empty.
  enum class Text : uint8_t { kept, released };

  BatchBuilder(Outputs outputs, OnError on_error, Lifetime lifetime = Lifetime::apart,
               Text text = Text::kept);

  /// Makes room for `rows` rows, and keeps the existing ones. No thread may be decoding meanwhile.
  /// `allocate` is called once for each output, in order.
  void reserve(size_t rows, Allocator allocate = nullptr);
  [[nodiscard]] size_t capacity() const { return capacity_; }
  /// Faults in the pages just after these rows. See Buffer::fault_ahead.
  void fault_ahead(RowRange rows) const;

  /// The destination may be used once `reserve` has made room.
  [[nodiscard]] Destination destination(size_t first_row) const;
  /// Lets the next part to be absorbed append to the builder's own levels, which saves a copy.
  void lend_levels(Destination& part);
  /// Adds a decoded part to the batch. Parts must come in the order of their rows.
  void absorb(Destination& part);

  // These three are for Text::released.
  /// Later destinations get new stores.
  void start_new_text();
  /// Gives a part of `rows` rows its own memory for text views. Call it before decoding the part.
  void keep_text_apart(Destination& part, size_t rows) const;
  /// The text columns of the part that was absorbed last.
  ColumnBatch release_text(const Destination& part, size_t rows) const;

  /// Returns the batch. Bad rows are dropped, or made blank under OnError::mask.
  ColumnBatch finish(size_t rows) &&;

 private:
  ColumnData column_of(size_t output, size_t rows);
  [[nodiscard]] std::vector<RowRange> kept_ranges(RowRange rows) const;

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
