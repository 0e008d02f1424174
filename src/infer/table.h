// Batches as tables: one structure, with a child for each column.
#pragma once

#include "reader/whole.h"

namespace rowcast {

/// A ragged list of several columns gives a child for each. Fields that were inferred inside one
/// array of objects are put together again, as a list of structures. The splits of groups are left
/// out, since they are not one to a row.
ColumnData table_of(const ColumnBatch& batch, const SchemaData& schema);

/// By the schema or, if that is null, by inference.
ColumnData read_table(const Inputs& inputs, const Schema* schema, Inference inference,
                      const FileSetOptions& options, Remarks& remarks);

struct ScanPlan {
  Schema schema;            ///< It gives a table's columns.
  size_t batch_size;        ///< Rows that take a few megabytes, to judge by the first.
  double rows_in_byte = 0;  ///< Of a file, which may be compressed.
  size_t row_size = 0;      ///< In memory.
};

/// By the schema or, if that is null, by a sample.
ScanPlan plan_scan(const Inputs& inputs, const Schema* schema, Inference inference,
                   const FileSetOptions& options);

}  // namespace rowcast
