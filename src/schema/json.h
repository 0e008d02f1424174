// The stored form of a schema. docs/formats.md describes it; released versions must keep loading.
#pragma once

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "schema/schema_data.h"

namespace rowcast::stored {

using Json = nlohmann::ordered_json;
using Kind = Field::Kind;

inline constexpr int kVersion = 1;
inline constexpr const char* kHeld = "held";
inline constexpr std::array<std::string_view, 4> kUnits = {"D", "s", "ms", "us"};
inline constexpr std::array<std::string_view, 2> kKept = {"first", "last"};
inline constexpr std::array<std::string_view, 2> kPadSides = {"right", "left"};
inline constexpr std::array<std::string_view, 2> kTrained = {"assistant", "all"};
inline constexpr std::array<std::string_view, 4> kGrammars = {"standard", "lossless", "decode_csv",
                                                              "csv_dataset"};

// Calls `visit(key, member)` for each option but the delimiter, so that writing and reading cannot
// disagree.
template <class SomeDialect, class Visit>
void each_option(SomeDialect& dialect, Visit visit) {
  visit("quote", dialect.quote);
  visit("header", dialect.header);
  visit("names", dialect.names);
  visit("width", dialect.width);
  visit("skip_rows", dialect.skip_rows);
  visit("skip_blank", dialect.skip_blank);
  visit("comment", dialect.comment);
  visit("trim", dialect.trim);
  visit("decimal", dialect.decimal);
  visit("encoding", dialect.encoding);
  visit("escape", dialect.escape);
  visit("uneven", dialect.uneven);
  visit("replace_surrogates", dialect.replace_surrogates);
  visit("records", dialect.records);
  visit("partitions", dialect.partitions);
  visit("file_column", dialect.file_column);
  visit("union", dialect.unites);
}

/// The schema's JSON, with every vocabulary and tokenizer written out.
std::string whole_json(const SchemaData& schema);
/// Parses a schema's JSON. The caller validates the result with SchemaData::make.
SchemaData read_unchecked(std::string_view text);

/// The spelling of NaN or an infinity, which JSON lacks.
inline std::string special_float(double number) {
  return concat(std::signbit(number) ? "-" : "", std::isnan(number) ? "nan" : "inf");
}

}  // namespace rowcast::stored
