// Lets inference and profiles read cells as they are decoded, and the batch afterwards.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "column/column.h"
#include "decode/errors/explain.h"
#include "decode/kernels.h"

namespace rowcast {

/// One group's cells in a tile, `group.width` to a row.
struct TileCells {
  const Plan& plan;
  const Group& group;
  Cells cells;
  size_t first_row;
  std::span<const uint8_t> is_bad;  ///< For each row.
  bool may_have_missing_words;
};

/// Each part of a batch has its own inspector. Every method but `conclude` is called on the thread
/// that decodes that part.
class Inspector {
 public:
  virtual ~Inspector() = default;

  [[nodiscard]] virtual bool wants_cells(const Group& /*group*/) const { return false; }
  virtual void look_at_cells(const TileCells& /*tile*/) {}
  /// Under Grammar::lossless, reports a cell that does not fit its field's inferred type.
  virtual void add_misfit(const Plan& /*plan*/, uint32_t /*field*/, size_t /*row*/,
                          std::string_view /*cell*/) {}
  /// Called only for a batch that has one part.
  virtual void look_at_batch(const ColumnBatch& /*batch*/) {}
  /// Called in file order, on the thread that takes the batch.
  virtual void conclude() {}

  /// Set for each call of the engine.
  PositionOf position_of;
  /// Set when a record has something that the sample missed (see SchemaData::unsampled). The files
  /// will be read again, so the engine stops reporting bad rows.
  bool met_unsampled = false;
};

using MakeInspector = std::function<std::unique_ptr<Inspector>()>;

}  // namespace rowcast
