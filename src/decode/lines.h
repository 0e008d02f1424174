// Decoding of records in memory, for the public Decoder and for the bindings.
#pragma once

#include <span>
#include <string_view>

#include "decode/engine.h"

namespace rowcast {

/// Decodes with a thread-local Engine. A bad record throws, or is added to `errors`. Record i goes
/// to row `first_row + i`, and errors name it by that row.
void decode_lines(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                  size_t first_row, Destination& to, ErrorReport* errors);

/// Where the lines come from. A serving request is untrusted, so its size is limited.
enum class Trust : uint8_t { own, request };

/// Decodes batches of lines by one schema. It is safe to use from several threads.
struct LineDecoder {
  LineDecoder(const Schema& schema, OnError policy, Trust given = Trust::own);

  /// Throws std::invalid_argument if a request has too many lines. `decode` checks that too.
  void check_count(size_t lines) const;

  /// With `allocate`, the outputs' rows lie in the memory that it gives.
  ColumnBatch decode(std::span<const std::string_view> records, ErrorReport* errors,
                     Allocator allocate = nullptr) const;

  Plan plan;
  OnError on_error;
  Outputs outputs;
  Trust trust;
  size_t most_lines;  ///< In a request.
};

}  // namespace rowcast
