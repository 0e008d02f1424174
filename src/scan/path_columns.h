// Columns that come from the files' paths, and the files that filters rule out by them.
#pragma once

#include <string>
#include <vector>

#include "detect/layout.h"
#include "io/input.h"

namespace rowcast {

/// Those of the names that are the file column, or a key of some input's folders.
std::vector<std::string> path_columns_among(const std::vector<std::string_view>& names,
                                            const Inputs& inputs, const Dialect& dialect);

/// For each of the schema's path columns. Nothing where the path has no such key.
std::vector<std::optional<std::string>> path_values(const SchemaData& schema,
                                                    const std::string& path);

/// Whether the records have a column of that name, to judge by the first of them.
bool has_own_column(const FileLayout& file, std::string_view head, bool is_all,
                    const std::string& name);

/// Whether a filter can keep no row of each input, by its path alone. The schema's path columns are
/// taken to be in no file's own records. Empty if there is nothing to go by.
std::vector<bool> rule_out(const Inputs& inputs, const SchemaData& schema, const RowChoice& choice);

}  // namespace rowcast
