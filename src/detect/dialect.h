// Detects how records are written. Ambiguity throws std::invalid_argument, naming the option.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "detect/sample.h"

namespace rowcast {

/// Whether the schema's fields say nothing about the file, since they are being inferred from it.
inline bool is_inferring(const SchemaData& schema) {
  return schema.fields.empty() || schema.grammar == Grammar::lossless;
}

/// Returns the delimiter as the user would write it in `delimiter=`.
std::string detect_delimiter(std::string_view head, Framing framing, const SchemaData& schema);

enum class Padding : uint8_t { none, some, usual };

/// How often cells are padded with spaces, in the rows from `first` on.
Padding detect_padding(const Sample& sample, size_t first);

/// The first row that holds every name, among the first `rows` rows.
std::optional<size_t> find_names(const Sample& sample, std::span<const std::string_view> names,
                                 size_t rows);

}  // namespace rowcast
