// Serialises a scan's settled schema for other processes, and narrows it to a query's columns.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/schema_data.h"

namespace rowcast {

/// Serialises the schema, including the settings that its JSON omits. Only this release has to read
/// the result.
std::string pack_schema(const SchemaData& schema);
Schema unpack_schema(std::string_view packed);

/// A schema with the fields that produce these table columns, and perhaps a few more. It has at
/// least one field.
std::shared_ptr<const SchemaData> fields_for_columns(const SchemaData& schema,
                                                     std::span<const std::string> columns);

}  // namespace rowcast
