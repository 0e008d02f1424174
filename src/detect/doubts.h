// Detection's one rule: where it drops a line, chooses between close readings or ends with a
// suspicious result, the user is told the line, and the option that settles it.
#pragma once

#include <optional>
#include <span>

#include "detect/header.h"
#include "detect/layout.h"

namespace rowcast {

/// For a delimiter that was detected. It may choose a better one, or throw.
void doubt_delimiter(Detected& found, std::string_view head, uint64_t line,
                     const SchemaData& schema);

/// Adds those that the head of a file raises.
void find_doubts(Detected& found, const Sample& sample, const TableStart& start,
                 const SchemaData& schema);

std::optional<Notice> compare_files(const FileLayout& first, const FileLayout& later,
                                    const SchemaData& schema);

/// Whether a record of several lines reads as a row for each if quotes are plain text. `numbers`
/// are the columns that must hold some.
bool joins_rows(std::string_view record, const RecordShape& shape,
                std::span<const uint32_t> numbers);
Notice joined_rows_notice(uint64_t line, std::string_view record);

}  // namespace rowcast
