// Converts batches to tables. A table is one struct column, with a child for each of its columns.
#pragma once

#include "reader/whole.h"

namespace rowcast {

/// A ragged field of several columns gives a child for each. Fields that were inferred inside one
/// array of objects are reassembled into a list of structs. Group splits are left out, since there
/// is not one per row.
ColumnData table_of(const ColumnBatch& batch, const SchemaData& schema);

/// Reads whole files as a table. If `schema` is null, it is inferred.
ColumnData read_table(const Inputs& inputs, const Schema* schema, Inference inference,
                      const FileSetOptions& options, Remarks& remarks);

struct ScanPlan {
  Schema schema;             ///< Adapted to give a table's columns.
  size_t batch_size;         ///< Rows that fill a few megabytes, judged by the first rows.
  double rows_per_byte = 0;  ///< Rows per byte of a file, which may be compressed.
  size_t row_size = 0;       ///< A row's bytes in memory.
};

/// Plans a scan. If `schema` is null, it is inferred from a sample.
ScanPlan plan_scan(const Inputs& inputs, const Schema* schema, Inference inference,
                   const FileSetOptions& options);

}  // namespace rowcast
