// The parts of JSON's entries in kFormats that have files of their own.
#pragma once

#include "decode/tile.h"

namespace rowcast {

void find_json_cells(Tile& tile, std::span<uint8_t> bad_rows);
std::unique_ptr<Surveyor> make_json_surveyor(const Inference& inference);

}  // namespace rowcast
