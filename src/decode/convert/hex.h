// Hexadecimal integers.
#pragma once

#include <vector>

#include "decode/kernels.h"
#include "schema/plan.h"

namespace rowcast {

/// Appends to `failed` the cells that have no value.
void convert_hex(const Cells& cells, const Group& group, const Plan& plan, char* out,
                 std::vector<uint32_t>& failed);

}  // namespace rowcast
