// Scans that are cut into shards, for other processes.
#include <nanobind/stl/string.h>

#include "python/calls.h"
#include "python/inputs.h"
#include "reader/shard.h"
#include "schema/settled.h"

namespace rowcast::python {

void bind_shards(nb::module_& module) {
  module.def("pack_schema",
             [](const Schema& schema) { return to_bytes(pack_schema(*SchemaData::of(schema))); });
  module.def("unpack_schema",
             [](const nb::bytes& packed) { return unpack_schema(view_of(packed)); });
  module.def("open_shard", [](const nb::bytes& packed) {
    const std::string_view bytes = view_of(packed);
    OpenShard shard = run_released(nb::none(), [&] { return open_shard(bytes); });
    return Files{std::move(shard.inputs), std::move(shard.mixture), std::move(shard.settled)};
  });
}

}  // namespace rowcast::python
