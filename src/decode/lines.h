// Decoding of records in memory, for the public Decoder and for the bindings.
#pragma once

#include <span>
#include <string_view>

#include "decode/engine.h"

namespace rowcast {

/// Decodes on the calling thread's engine. Throws for a bad record, or adds it to `errors`.
/// Record i goes to row `first_row + i`, and is called by that number.
void decode_lines(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                  size_t first_row, Destination& to, ErrorReport* errors);

/// Whose lines they are. A request may come from anyone, so what it may cost is bounded.
enum class Trust : uint8_t { own, request };

/// Safe to use from several threads.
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
