// Batches whose rows come in groups.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "column/column.h"

namespace rowcast {

inline constexpr std::string_view kGroupSplitsName = "group_splits";
inline constexpr std::string_view kGroupMaskName = "group_mask";

/// The rows' outputs, followed by the group splits, or by the group mask if there is a `length`.
/// Throws std::invalid_argument if that name is taken, or if there is a `length` and an output is
/// ragged.
Outputs grouped_outputs(const std::vector<Output>& of_rows, std::optional<uint32_t> length);

/// Adds the group splits to the batch. With a `length`, each group instead becomes one padded row
/// with a mask. Returns how many rows were cut from longer groups.
uint64_t arrange_groups(ColumnBatch& batch, std::span<const uint32_t> sizes,
                        std::optional<uint32_t> length);

}  // namespace rowcast
