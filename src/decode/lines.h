// Decoding of records in memory, for the public Decoder and for the ops that build their own plans.
#pragma once

#include <span>
#include <string_view>

#include "decode/batch_builder.h"

namespace rowcast {

/// Decodes on the calling thread's engine. Throws for a bad record, or adds it to `errors`.
/// Record i goes to row `first_row + i`, and is called by that number.
void decode_lines(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                  size_t first_row, Destination& to, ErrorReport* errors);

Batch decode_batch(const Plan& plan, const Outputs& outputs,
                   std::span<const std::string_view> records, OnError on_error,
                   ErrorReport* errors);

}  // namespace rowcast
