// Decoding of framed records, whichever files they came from.
#pragma once

#include <functional>
#include <span>

#include "decode/engine.h"
#include "frame/chunk.h"
#include "rowcast/error.h"

namespace rowcast {

/// The report that a bad row belongs in.
using ReportOf = std::function<ErrorReport&(size_t row)>;

/// Decodes to consecutive rows from `to.first_row`, and reports the bad records.
/// Under OnError::raise it stops at the first.
void decode_pieces(Engine& engine, std::span<const Piece> pieces, OnError on_error, Destination& to,
                   Inspector* inspector, const ReportOf& report_of);

}  // namespace rowcast
