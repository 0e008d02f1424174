// Detection's warnings, called doubts. Whenever detection drops a line, chooses between close
// readings or reaches a suspicious result, the user is told the line and the option that settles
// it.
#pragma once

#include <optional>
#include <span>

#include "detect/header.h"
#include "detect/layout.h"

namespace rowcast {

/// Checks a detected delimiter. It may warn, switch to a better one, or throw.
void doubt_delimiter(Detected& found, std::string_view head, uint64_t line,
                     const SchemaData& schema);

/// Adds the doubts that the head of a file raises to `found.doubts`.
void find_doubts(Detected& found, const Sample& sample, const TableStart& start,
                 const SchemaData& schema);

/// Warns if a later file's header or trimming differs from the first file's.
std::optional<Notice> compare_files(const FileLayout& first, const FileLayout& later,
                                    const SchemaData& schema);

/// Whether each line of a multi-line record would be a whole row if quotes were plain text.
/// `numbers` lists the columns that must hold numbers.
bool joins_rows(std::string_view record, const RecordShape& shape,
                std::span<const uint32_t> numbers);
Notice joined_rows_notice(uint64_t line, std::string_view record);

}  // namespace rowcast
