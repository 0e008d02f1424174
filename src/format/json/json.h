// The parts of JSON's two entries in kFormats: lines, and documents.
#pragma once

#include "decode/tile.h"
#include "detect/layout.h"
#include "detect/sample.h"

namespace rowcast {

void find_json_cells(Tile& tile, std::span<uint8_t> bad_rows);
std::unique_ptr<Surveyor> make_json_surveyor(const Inference& inference);
size_t frame_json(std::string_view text, bool last, const Framing& framing, uint64_t& line,
                  Records& records, FrameLimits limits);
std::unique_ptr<TextEnding> check_json_ending(const Framing& framing, RecordPosition place,
                                              bool ends_document);

RecordShape shape_of_json(const SchemaData& schema, Format format);
/// Sets the shape of a file whose framing is settled, from its first records.
void shape_json(Head& head, const Sample& sample);

enum class JsonName : uint8_t { none, document, lines };

/// What the file's suffix says that it holds, or `none` if the schema cannot be for JSON.
JsonName json_name_of(const Head& head);

/// Checks only the syntax, and not the encoding.
bool is_valid_json(std::string_view line);

}  // namespace rowcast
