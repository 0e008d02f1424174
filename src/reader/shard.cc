#include "reader/shard.h"

#include <nlohmann/json.hpp>

namespace rowcast {
namespace {

using Packed = nlohmann::json;

// Lists rather than objects, since a plan may hold 100,000 files.
Packed pack_extent(const Extent& extent) {
  const auto& [size, modified, inode, changed] = extent.version;
  Packed packed = {size, modified, inode, changed};
  if (extent.is_whole()) return packed;
  const auto& [text, bit, crc, point_size, window] = extent.point;
  packed.push_back({extent.begin, extent.end, extent.line, extent.file_end, text, bit, crc,
                    point_size, Packed::binary({window.begin(), window.end()})});
  return packed;
}

Extent unpack_extent(const Packed& packed) {
  Extent extent{.version = {packed.at(0), packed.at(1), packed.at(2), packed.at(3)}};
  if (packed.size() == 4) return extent;
  const Packed& part = packed.at(4);
  const Packed::binary_t& window = part.at(8).get_binary();
  return {.version = extent.version,
          .begin = part.at(0),
          .end = part.at(1),
          .line = part.at(2),
          .point = {part.at(4), part.at(5), part.at(6), part.at(7), {window.begin(), window.end()}},
          .file_end = part.at(3)};
}

Packed pack_place(const TablePlace& place) {
  Packed packed = Packed::array({place.address});
  if (const std::optional<ArchiveMember>& member = place.member) {
    packed.push_back({member->path, member->offset, member->size, member->packing, member->crc,
                      member->text_size, place.compression});
  }
  return packed;
}

TablePlace unpack_place(const Packed& packed) {
  TablePlace place{.address = packed.at(0)};
  if (packed.size() == 1) return place;
  const Packed& table = packed.at(1);
  ArchiveMember& member = place.member.emplace();
  table.at(0).get_to(member.path);
  table.at(1).get_to(member.offset);
  table.at(2).get_to(member.size);
  table.at(3).get_to(member.packing);
  table.at(4).get_to(member.crc);
  table.at(5).get_to(member.text_size);
  table.at(6).get_to(place.compression);
  return place;
}

Packed pack_output(const Output& output) {
  const Packed index_dtype = output.index_dtype ? Packed(*output.index_dtype) : Packed();
  return {output.name, output.dtype,        output.dims,     output.ragged,
          index_dtype, output.inner_levels, output.item_dims};
}

Output unpack_output(const Packed& packed) {
  Output output{packed.at(0), packed.at(1), packed.at(2), packed.at(3),
                std::nullopt, packed.at(5), packed.at(6)};
  if (!packed.at(4).is_null()) packed.at(4).get_to(output.index_dtype.emplace());
  return output;
}

}  // namespace

std::string pack_shard(FileSet& files, std::span<const FileExtent> extents,
                       const Mixture& mixture) {
  Packed packed = {{"path_columns", files.schema()->path_columns}};
  for (const Output& output : *files.outputs()) packed["outputs"].push_back(pack_output(output));
  for (const auto& [file, extent] : extents) {
    packed["tables"].push_back(pack_place(place_of(*files.inputs()[file])));
    packed["extents"].push_back(pack_extent(extent));
  }
  for (const auto& [count, share] : mixture.sources) packed["sources"].push_back({count, share});
  if (mixture.rows) packed["rows"] = *mixture.rows;
  std::string bytes;
  Packed::to_msgpack(packed, bytes);
  return bytes;
}

OpenShard open_shard(std::string_view bytes) {
  Packed packed = Packed::from_msgpack(bytes);
  std::vector<TablePlace> places;
  std::ranges::transform(packed["tables"], std::back_inserter(places), unpack_place);
  OpenShard shard{.inputs = tables_at(places)};
  for (size_t i = 0; i < shard.inputs.size(); ++i)
    shard.inputs[i]->extent =
        std::make_shared<const Extent>(unpack_extent(packed["extents"].at(i)));
  std::vector<Output> outputs;
  std::ranges::transform(packed["outputs"], std::back_inserter(outputs), unpack_output);
  shard.settled = std::make_shared<const Settled>(Settled{
      std::make_shared<const std::vector<Output>>(std::move(outputs)), packed["path_columns"]});
  for (const Packed& source : packed["sources"])
    shard.mixture.sources.push_back({source.at(0), source.at(1)});
  if (packed.contains("rows")) packed["rows"].get_to(shard.mixture.rows.emplace());
  return shard;
}

}  // namespace rowcast
