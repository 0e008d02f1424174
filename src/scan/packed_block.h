// Packing: the documents of one block of the index, as rows of one width.
#pragma once

#include <span>
#include <vector>

#include "scan/file_set.h"
#include "scan/pieces.h"
#include "tokens/packing.h"

namespace rowcast {

/// The index of the field to pack. Throws std::invalid_argument unless the schema suits packing.
size_t packed_field(const SchemaData& schema, const RowChoice& choice);
Outputs packed_outputs(uint32_t width);

class PackedBlock {
 public:
  /// Decodes the records, which must come from one file. Under OnError::raise, a bad one throws.
  PackedBlock(const FileSet& files, const Chunk& chunk);

  [[nodiscard]] size_t rows() const { return packing_.rows(); }
  [[nodiscard]] const ErrorReport& errors() const { return errors_; }
  /// Writes a row as `unpack_rows` reads it: 32 bits for each token, with its id and flags.
  void write_row(size_t row, uint32_t* out) const;

 private:
  /// Returns the documents' lengths.
  std::vector<uint32_t> decode(const FileSet& files, const Chunk& chunk);

  uint32_t width_;
  uint32_t pad_ = 0;
  ErrorReport errors_;
  ColumnData lists_;
  PooledVector<uint32_t> ids_;
  Packing packing_;
};

/// Writes the batch's outputs for pieces whose records are packed rows, from `to.first_row` on.
void unpack_rows(std::span<const Piece> pieces, Destination& to, const ReportOf& report_of);

}  // namespace rowcast
