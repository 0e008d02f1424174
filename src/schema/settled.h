// The schema that a scan has settled on: sent whole to other processes, and narrowed to a query.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/schema_data.h"

namespace rowcast {

/// The schema with the settings that its JSON leaves out. Only this release need read it.
std::string pack_schema(const SchemaData& schema);
Schema unpack_schema(std::string_view packed);

/// The fields that give these columns of a table, and perhaps a few more. There is at least one.
std::shared_ptr<const SchemaData> fields_for_columns(const SchemaData& schema,
                                                     std::span<const std::string> columns);

}  // namespace rowcast
