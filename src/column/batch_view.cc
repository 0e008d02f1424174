// The public Batch, as a view of columns. Only text gets an array of its own.
#include <algorithm>

#include "base/text.h"
#include "column/column.h"

namespace rowcast {
namespace {

std::shared_ptr<void> elements_of(const ColumnData& leaves) {
  if (!leaves.text) return leaves.values;
  const auto owner = std::make_shared<std::pair<ColumnData, Buffer>>(
      leaves, Buffer(leaves.length * sizeof(std::string_view)));
  auto* const views = reinterpret_cast<std::string_view*>(owner->second.data());
  const Texts texts = leaves.texts();
  for (size_t i = 0; i < texts.size(); ++i) views[i] = texts[i];
  return {owner, views};
}

}  // namespace

Batch to_batch(const ColumnBatch& columns) {
  Batch batch{columns.rows, columns.outputs};
  batch.arrays.reserve(columns.columns.size());
  for (const ColumnData& column : columns.columns) {
    Array& array = batch.arrays.emplace_back();
    const ColumnData* level = &column;
    for (; !level->children.empty(); level = &level->children.back()) {
      if (level->layout == ColumnData::Layout::structure)
        array.indices = elements_of(level->children[0]);
      if (level->layout == ColumnData::Layout::list)
        (array.row_splits ? array.inner_splits.emplace_back() : array.row_splits) =
            std::reinterpret_pointer_cast<int64_t>(level->values);
    }
    array.data = elements_of(*level);
    array.size = level->length;
  }
  return batch;
}

size_t Batch::index_of(std::string_view name) const {
  const auto found = std::ranges::find(*outputs, name, &Output::name);
  if (found == outputs->end()) throw std::invalid_argument("no output is named " + shown(name));
  return found - outputs->begin();
}

}  // namespace rowcast
