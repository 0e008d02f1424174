// Decodes records by a plan, a tile at a time. Holds one thread's scratch memory.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "decode/convert/converter.h"
#include "decode/convert/lists.h"
#include "decode/convert/pairs.h"
#include "decode/evidence.h"
#include "decode/record_transcoder.h"
#include "decode/tile.h"
#include "rowcast/error.h"

namespace rowcast {

/// The cells of one field that its type does not hold.
struct Misfit {
  Evidence evidence;
  // The first that is no number at all.
  std::string word;
  size_t row = 0;
  std::string path;
  uint64_t line = 0;
  /// Of the first field only: a record has a column or a kind of value that the sample lacked.
  bool is_unsampled = false;
};

/// Where rows go, and what decoding leaves beside them.
struct Destination {
  /// For each field, its first row. A ragged field's rows are int64 counts of items.
  std::span<char* const> rows;
  /// How many rows the arrays have, if they are pooled. Fresh pages are in the cache once cleared.
  size_t batch_rows = 0;
  /// For each field, if any is ragged: its items.
  std::vector<GrowingBuffer> items;
  std::vector<GrowingBuffer> indices;  ///< Likewise, if any is sparse.
  Arena text;
  /// In rising order. What was written for these rows is meaningless.
  std::vector<size_t> bad_rows;
  /// Under Grammar::lossless, for each field if any is too narrow: the cells that did not fit.
  std::vector<Misfit> misfits;
  bool had_quotes = false;  ///< Whether any cell may have been quoted.
  /// If the caller gives it an entry for each field: the empty or missing cells of good rows.
  std::vector<uint64_t> missing;
  /// For each field, if any lists them: the places in its array of the cells that were missing.
  std::vector<std::vector<uint64_t>> nulls;
};

class Engine {
 public:
  /// Record i goes to row `first_row + i`. Under OnError::raise it may stop after a bad record.
  void decode(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
              size_t first_row, Destination& to);

 private:
  std::span<const std::string_view> as_utf8(std::span<const std::string_view> records);
  /// Each fills the tile from the front of `records`.
  void stage(std::span<const std::string_view> records);
  void stage_beside_digits(std::span<const std::string_view> records, const Group& digits);
  void convert_tile(const Group* digits);
  void convert_cells(const Group& group, const Cells& cells, const Converter::Job& job);
  void add_misfit(uint32_t field, size_t row, std::string_view cell);
  void list_nulls(const Group& group, const Cells& cells, const Tuning& tuning);
  void find_values_of_undecided(const Group& group, const Cells& cells);
  // In engine_lists.cc.
  void convert_lists(const Group& group, const Cells& cells, Converter::Job job);
  void convert_pairs(const Group& group, const Cells& cells, const Converter::Job& job);
  /// Converts the items that `list_ends_` divides among the group's cells.
  void convert_items(const Group& group, Cells items, const Converter::Job& job, char* out);
  [[nodiscard]] Nested nested(const Group& group, size_t cell) const;
  /// Where a group's values go, for `rows` rows: its field's array, or a place to scatter from.
  char* values_of(const Group& group, size_t rows);
  void count_missing(const Group& group, const Cells& cells, bool with_words);
  /// Moves a merged group's values on to its fields.
  void place(const Group& group);
  [[nodiscard]] size_t most_rows() const;

  // The call in progress.
  const Plan* plan_ = nullptr;
  const Kernels* kernels_ = nullptr;
  Destination* to_ = nullptr;
  size_t row_ = 0;  ///< Where the tile's first row goes.

  uint64_t plan_serial_ = 0;
  std::vector<Tuning> tunings_;  ///< For each group of that plan, then for the values of its pairs.
  size_t digit_run_pause_ = 0;   ///< Records to index before the digit run is tried again.
  size_t digit_run_failures_ = 0;

  Tile tile_;
  LineList lines_;
  Lookahead lookahead_;
  std::vector<uint8_t> bad_;
  std::vector<uint32_t> missing_;
  Converter converter_;
  ListSplitter lists_;
  PairSplitter pairs_;
  std::vector<size_t> list_ends_;
  std::vector<uint64_t> keys_;
  std::vector<uint64_t> wide_keys_;
  std::vector<uint64_t> values_;
  RecordTranscoder transcoder_;
};

}  // namespace rowcast
