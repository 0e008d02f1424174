#include "infer/table.h"

#include "base/text.h"
#include "infer/widening.h"

namespace rowcast {

ColumnData table_of(const ColumnBatch& batch) {
  ColumnData table{.layout = ColumnData::Layout::structure, .length = batch.rows};
  std::vector<std::string> names;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const Output& output = (*batch.outputs)[i];
    const bool is_several = output.ragged && !output.dims.empty();
    for (size_t at = 0; at < (is_several ? output.dims[0] : 1); ++at) {
      const RowRange rows{at * batch.rows, batch.rows};
      names.push_back(is_several ? concat(output.name, '_', at) : output.name);
      table.children.push_back(is_several ? take(batch.columns[i], {&rows, 1}) : batch.columns[i]);
    }
  }
  table.names = std::make_shared<const std::vector<std::string>>(std::move(names));
  return table;
}

ColumnData read_table(const Inputs& inputs, const Schema* schema, Inference inference,
                      const FileSetOptions& options, Remarks& remarks) {
  inference.has_nulls = true;
  return table_of(schema != nullptr ? read_whole(inputs, for_table(*schema), options, remarks)
                                    : read_inferring(inputs, inference, options, remarks));
}

}  // namespace rowcast
