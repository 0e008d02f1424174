// Batches whose rows come in groups.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "column/column.h"

namespace rowcast {

inline constexpr std::string_view kGroupSplitsName = "group_splits";
inline constexpr std::string_view kGroupMaskName = "group_mask";

/// Those of the rows, with the splits or the mask after them. Throws std::invalid_argument if a
/// name is taken, or if there is a `length` and an output is ragged.
Outputs grouped_outputs(const std::vector<Output>& of_rows, std::optional<uint32_t> length);

/// Adds the splits. With a `length`, each group becomes one row of the batch, and has a mask.
/// Returns how many rows that cut off.
uint64_t arrange_groups(ColumnBatch& batch, std::span<const uint32_t> sizes,
                        std::optional<uint32_t> length);

}  // namespace rowcast
