// Decodes records by a plan, one tile at a time.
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

/// A cell that could not be converted, and why.
struct BadCell {
  uint32_t field = 0;
  uint32_t column = 0;
  Problem problem;
};

/// Holds the scratch memory for decoding, so each thread needs its own.
class Engine {
 public:
  /// Decodes record i into row `first_row + i`, and lists the bad rows in `to`. Under
  /// OnError::raise it may stop after a bad record. Returns whether any cell may have been quoted.
  /// A plan with columns from the file's path needs `position_of`.
  bool decode(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
              size_t first_row, Destination& to, Inspector* inspector = nullptr,
              const PositionOf& position_of = nullptr);

  /// Decodes a UTF-8 record on the plain path, and returns its first bad cell. Returns nothing if
  /// the record is good, or if it cannot be split into cells, in which case `tile()` has the fault.
  std::optional<BadCell> find_bad_cell(const Plan& plan, std::string_view record,
                                       bool may_be_header, RecordPosition place = {});
  Tile& tile() { return tile_; }

  /// Frees the scratch memory if it has grown for a huge record.
  void shed_scratch();

 private:
  void begin(const Plan& plan, const Kernels* kernels, size_t first_row, Destination& to);
  std::span<const std::string_view> as_utf8(std::span<const std::string_view> records);
  /// Both fill the tile from the front of `records`. The second converts the digit run straight
  /// from each record, and copies only the rest.
  void stage(std::span<const std::string_view> records);
  void stage_beside_digits(std::span<const std::string_view> records, const Group& digits);
  void convert_tile(const Group* digits);
  void convert_cells(const Group& group, const Cells& cells, const Conversion& with);
  /// Lists in `failed_` the cells that could not be converted.
  void convert(const Cells& cells, const Conversion& with, char* out);
  /// Returns a bit for each cell, set if the cell is null. Valid until the next call.
  std::span<const uint64_t> find_nulls(const Cells& cells, const Conversion& with);
  /// Marks the row of one of the group's cells as bad. `explain` gives a Problem.
  template <class Explain>
  void reject(const Group& group, size_t cell, Explain explain) {
    bad_[cell / group.width] = 1;
    if (explains_) note_problem(group, cell, explain());
  }
  void note_problem(const Group& group, size_t cell, Problem problem);
  /// Reports a cell that does not fit an inferred type to the inspector, so that the type can be
  /// widened. Returns false if the type may not change, and the cell is then an error.
  bool widens_for(const Group& group, size_t cell, std::string_view text);
  /// Returns where to write `rows` rows of a group: its field's array, or scratch memory if the
  /// group is merged.
  char* values_of(const Group& group, size_t rows);
  /// Transposes a merged group's values into its fields' arrays.
  void scatter_merged(const Group& group);
  [[nodiscard]] size_t most_rows() const;

  // In engine_lists.cc.
  void convert_lists(const Group& group, const Cells& cells, Conversion with);
  /// Finds the items at each depth, and returns the innermost.
  Cells split_lists(const Group& group, const Cells& cells);
  void convert_pairs(const Group& group, const Cells& cells, const Conversion& with);
  /// Converts the items of the group's cells, whose bounds are in `list_ends_`. For a bad item,
  /// `locate(cell, item, problem)` returns an error detail that says where in its cell it is.
  template <class Locate>
  void convert_items(const Group& group, Cells items, Conversion with, char* out, Locate locate);
  /// Returns the nesting of each of the group's cells. Empty if the format has no nesting.
  std::span<const Nested> nested_of(const Group& group);

  // In engine_tokens.cc.
  void convert_tokens(const Group& group, const Cells& cells, const Conversion& with);
  /// Fills `token_ids_`, and stores each row's range of them in `token_rows_`.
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
  /// One for each group of that plan, then one for each group's pair values.
  std::vector<Tuning> tunings_;
  size_t digit_run_pause_ = 0;  ///< Records to index before the digit run is tried again.
  size_t digit_run_failures_ = 0;

  size_t largest_tile_ = 0;
  Tile tile_;
  PathCells path_cells_;
  CacheLineList cache_lines_;
  Lookahead lookahead_;
  std::vector<uint8_t> bad_;
  std::vector<uint64_t> nulls_;
  std::vector<uint64_t> field_nulls_;  ///< `nulls_`, split among a merged group's fields.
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
