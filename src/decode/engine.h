// Decodes records by a plan, a tile at a time. Holds one thread's scratch memory.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "column/batch_builder.h"
#include "decode/convert/lists.h"
#include "decode/convert/pairs.h"
#include "decode/fields/conversion.h"
#include "decode/inspector.h"
#include "decode/path_cells.h"
#include "decode/record_transcoder.h"
#include "decode/tile.h"

namespace rowcast {

/// The first cell of a record that has no value.
struct BadCell {
  uint32_t field = 0;
  uint32_t column = 0;
  Problem problem;
};

class Engine {
 public:
  /// Record i goes to row `first_row + i`. Under OnError::raise it may stop after a bad record.
  /// Returns whether any cell may have been quoted. A plan that reads paths needs `position_of`.
  bool decode(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
              size_t first_row, Destination& to, Inspector* inspector = nullptr,
              const PositionOf& position_of = nullptr);

  /// Decodes a record in UTF-8 on the plain path. Nothing if its cells cannot be found, and `tile`
  /// then says why, or if it is good.
  std::optional<BadCell> find_bad_cell(const Plan& plan, std::string_view record,
                                       bool may_be_header, RecordPosition place = {});
  Tile& tile() { return tile_; }

  /// Frees the scratch memory if it has grown for a huge record.
  void shed_scratch();

 private:
  void begin(const Plan& plan, const Kernels* kernels, size_t first_row, Destination& to);
  std::span<const std::string_view> as_utf8(std::span<const std::string_view> records);
  /// Each fills the tile from the front of `records`.
  void stage(std::span<const std::string_view> records);
  void stage_beside_digits(std::span<const std::string_view> records, const Group& digits);
  void convert_tile(const Group* digits);
  void convert_cells(const Group& group, const Cells& cells, const Conversion& with);
  /// Leaves in `failed_` the cells that have no value.
  void convert(const Cells& cells, const Conversion& with, char* out);
  /// A bit for each that is null in a table. Valid until the next call.
  std::span<const uint64_t> find_nulls(const Cells& cells, const Conversion& with);
  /// Marks the row of one of the group's cells as bad. `explain` gives a Problem.
  template <class Explain>
  void reject(const Group& group, size_t cell, Explain explain) {
    bad_[cell / group.width] = 1;
    if (explains_) note_problem(group, cell, explain());
  }
  void note_problem(const Group& group, size_t cell, Problem problem);
  /// Returns false if the group's type is final, so that `text` makes its row bad.
  bool widens_for(const Group& group, size_t cell, std::string_view text);
  /// Where a group's values go, for `rows` rows: its field's array, or a place to scatter from.
  char* values_of(const Group& group, size_t rows);
  /// Moves a merged group's values on to its fields.
  void place(const Group& group);
  [[nodiscard]] size_t most_rows() const;

  // In engine_lists.cc.
  void convert_lists(const Group& group, const Cells& cells, Conversion with);
  /// Finds the items at each depth, and returns the innermost.
  Cells split_lists(const Group& group, const Cells& cells);
  void convert_pairs(const Group& group, const Cells& cells, const Conversion& with);
  /// Converts the items that `list_ends_` divides among the group's cells. `locate(cell, item,
  /// problem)` words where in its cell an item is.
  template <class Locate>
  void convert_items(const Group& group, Cells items, Conversion with, char* out, Locate locate);
  /// For each of the group's cells. Empty if the format has no nesting of its own.
  std::span<const Nested> nested_of(const Group& group);

  // In engine_tokens.cc.
  void convert_tokens(const Group& group, const Cells& cells, const Conversion& with);
  /// Leaves in `token_rows_` which of `token_ids_` each row has.
  void tokenize(const Group& group, const Cells& cells, const Conversion& with);

  // The call in progress.
  const Plan* plan_ = nullptr;
  const Kernels* kernels_ = nullptr;
  Destination* to_ = nullptr;
  Inspector* inspector_ = nullptr;
  const PositionOf* position_of_ = nullptr;
  size_t row_ = 0;  ///< Where the tile's first row goes.
  bool explains_ = false;
  bool may_be_header_ = false;
  std::optional<BadCell> bad_cell_;

  uint64_t plan_serial_ = 0;
  std::vector<Tuning> tunings_;  ///< For each group of that plan, then for the values of its pairs.
  size_t digit_run_pause_ = 0;   ///< Records to index before the digit run is tried again.
  size_t digit_run_failures_ = 0;

  size_t largest_tile_ = 0;
  Tile tile_;
  PathCells path_cells_;
  LineList lines_;
  Lookahead lookahead_;
  std::vector<uint8_t> bad_;
  std::vector<uint64_t> nulls_;
  std::vector<uint64_t> field_nulls_;  ///< The same, for each field of a merged group in turn.
  std::vector<uint32_t> failed_;
  ConversionScratch scratch_;
  std::vector<ListSplitter> lists_;  ///< For each depth.
  std::vector<Nested> nested_;
  PairSplitter pairs_;
  std::vector<size_t> list_ends_;
  std::vector<uint64_t> keys_;
  std::vector<uint64_t> wide_keys_;
  std::vector<uint64_t> values_;
  PooledVector<uint32_t> token_ids_;
  std::vector<RowRange> token_rows_;
  size_t rows_tokenized_ = 0;
  size_t ids_made_ = 0;
  RecordTranscoder transcoder_;
};

}  // namespace rowcast
