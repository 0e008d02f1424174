#include "column/groups.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "schema/require.h"

namespace rowcast {

Outputs grouped_outputs(const std::vector<Output>& of_rows, std::optional<uint32_t> length) {
  std::vector<Output> outputs = of_rows;
  outputs.push_back(length ? Output{std::string(kGroupMaskName), DType::boolean}
                           : Output{std::string(kGroupSplitsName), DType::int64});
  require(std::ranges::count(outputs, outputs.back().name, &Output::name) == 1, "the name ",
          shown(outputs.back().name), " is needed for the groups; rename that field");
  for (Output& output : outputs) {
    if (!length) break;
    require(!output.ragged, "group_length needs rows of one size, and field ", shown(output.name),
            " is ragged; give its List a length or its Pairs a width, or leave out group_length");
    output.dims.insert(output.dims.begin(), *length);
  }
  return std::make_shared<const std::vector<Output>>(std::move(outputs));
}

uint64_t arrange_groups(ColumnBatch& batch, std::span<const uint32_t> sizes,
                        std::optional<uint32_t> length) {
  batch.outputs = grouped_outputs(*batch.outputs, length);
  if (!length) {
    ColumnData splits{.dtype = DType::int64,
                      .length = sizes.size() + 1,
                      .values = allocate_from_pool((sizes.size() + 1) * sizeof(int64_t))};
    auto* const offsets = reinterpret_cast<int64_t*>(splits.values.get());
    offsets[0] = 0;
    std::inclusive_scan(sizes.begin(), sizes.end(), offsets + 1, std::plus(), int64_t{0});
    batch.columns.push_back(std::move(splits));
    return 0;
  }
  std::vector<RowRange> ranges;
  uint64_t cut = 0;
  for (size_t row = 0; const uint32_t size : sizes) {
    const uint32_t kept = std::min(size, *length);
    ranges.insert(ranges.end(), {{row, kept}, {RowRange::kBlank, *length - kept}});
    cut += size - kept;
    row += size;
  }
  ColumnData is_real{
      .dtype = DType::boolean, .length = batch.rows, .values = allocate_from_pool(batch.rows + 1)};
  std::fill_n(is_real.values.get(), batch.rows, 1);
  batch.columns.push_back(std::move(is_real));
  for (ColumnData& column : batch.columns) {
    column = {.layout = ColumnData::Layout::fixed_list,
              .width = *length,
              .length = sizes.size(),
              .children = {take(column, ranges)}};
  }
  batch.rows = sizes.size();
  return cut;
}

}  // namespace rowcast
