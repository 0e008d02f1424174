// What the right answers are, in code that shares nothing with rowcast: the C library's number
// parsers, and a reader that looks at one character at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/schema.h"

namespace rowcast::testing {

bool oracle_is_missing(std::string cell);

/// The element's bits, or nothing if the cell is not a value of the type.
std::optional<uint64_t> oracle_number(std::string cell, DType dtype);

/// Nothing if the text is not UTF-8.
std::optional<std::u32string> oracle_characters(const std::string& text);
inline bool oracle_is_utf8(const std::string& text) { return oracle_characters(text).has_value(); }

/// Nothing if the quoting is faulty.
using OracleCells = std::optional<std::vector<std::string>>;

OracleCells oracle_split(std::string line, char delimiter, bool trim);

struct OracleRecord {
  std::string text;
  uint64_t line;
};

/// Every record of a comma-separated file, blank ones too. Comments start with '#'.
std::vector<OracleRecord> oracle_records(const std::string& text, bool trim, bool comments);

}  // namespace rowcast::testing
