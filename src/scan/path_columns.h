// Columns that come from the files' paths, and the files that filters rule out by them.
#pragma once

#include <string>
#include <vector>

#include "detect/layout.h"
#include "io/input.h"

namespace rowcast {

/// The names that are the file column, or a key in some input's folders.
std::vector<std::string> path_columns_among(const std::vector<std::string_view>& names,
                                            const Inputs& inputs, const Dialect& dialect);

/// The value of each of the schema's path columns, or nullopt where the path has no such key.
std::vector<std::optional<std::string>> path_values(const SchemaData& schema,
                                                    const std::string& path);

/// Whether the file's records have this column, judging by the first few in `head`.
bool has_own_column(const FileLayout& file, std::string_view head, bool is_all,
                    const std::string& name);

/// For each input, whether its path alone shows that the filters keep none of its rows. It assumes
/// that no file has a path column in its own records. Empty if the filters cannot be decided by
/// paths.
std::vector<bool> rule_out(const Inputs& inputs, const SchemaData& schema, const RowChoice& choice);

}  // namespace rowcast
