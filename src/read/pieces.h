// Decoding of framed records, whichever files they came from.
#pragma once

#include <span>

#include "decode/engine.h"
#include "read/chunk.h"
#include "rowcast/error.h"

namespace rowcast {

/// Decodes to consecutive rows from `first_row`, and adds the bad records to `errors`.
/// Under OnError::raise it stops at the first.
void decode_pieces(Engine& engine, std::span<const Piece> pieces, OnError on_error,
                   size_t first_row, Destination& to, ErrorReport& errors);

}  // namespace rowcast
