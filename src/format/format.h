// The formats. Each is one folder here, and one entry of kFormats.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "rowcast/error.h"
#include "rowcast/schema.h"

namespace rowcast {

class Head;
class Surveyor;
class TextEnding;
struct FrameLimits;
struct Framing;
struct Records;
struct Inference;
struct Plan;
struct RecordPosition;
struct RecordShape;
struct Tile;

/// One format's properties and functions. The other layers reach a format only through these.
struct FormatTraits {
  std::string_view name;
  /// Its records name their own columns, so it has no header, and none of CSV's options.
  bool has_keys = true;
  bool has_own_columns = false;    ///< The format fixes the columns, as libsvm does.
  bool has_unsigned_keys = false;  ///< The keys of its pairs cannot be negative.
  /// Whether a file whose schema names no format is plainly in this one.
  bool (*recognise)(Head& head) = nullptr;
  /// Settles how a file's records are framed and what shape they have, and moves to the first.
  void (*lay_out)(Head& head);
  /// Replaces the line framer, for a format whose records are not lines. Records cannot then be
  /// found from a guessed start, so such a file's first pass is serial.
  size_t (*frame)(std::string_view text, bool last, const Framing& framing, uint64_t& line,
                  Records& records, FrameLimits limits) = nullptr;
  /// With `frame`: makes the checker for the text after the last record. That text starts at
  /// `place`, and `ends_document` is Records::ends_document.
  std::unique_ptr<TextEnding> (*check_ending)(const Framing& framing, RecordPosition place,
                                              bool ends_document) = nullptr;
  /// With `frame`: whether a bad record's edges may be wrong, so that skipping it could lose
  /// others.
  bool (*may_hide_records)(std::string_view record) = nullptr;
  /// The shape of lines in memory. Throws if the schema does not determine it.
  RecordShape (*shape_of_lines)(const SchemaData& schema);
  /// Adds to a plan what `find_cells` needs. Throws for a field that the format cannot fill.
  void (*prepare)(Plan& plan);
  /// Finds a tile's cells. A row that cannot be split is marked as bad, and gets empty cells.
  void (*find_cells)(Tile& tile, std::span<uint8_t> bad_rows);
  /// Says where and why a record in UTF-8 is bad.
  BadRecord (*explain)(const Plan& plan, std::string_view record, RecordPosition place);
  /// With `has_own_columns`: throws if a file's start has no value in a column that rows are
  /// grouped or split by.
  void (*require_values)(std::string_view column, std::string_view head) = nullptr;
  /// Makes the Surveyor that lists the columns of files with no schema.
  std::unique_ptr<Surveyor> (*make_surveyor)(const Inference& inference);
};

extern const FormatTraits kCsvFormat, kJsonLinesFormat, kLibsvmFormat, kJsonFormat;

/// In the order of Format.
inline constexpr std::array kFormats = {&kCsvFormat, &kJsonLinesFormat, &kLibsvmFormat,
                                        &kJsonFormat};

/// The formats that detection tries, in order. JSON documents come before JSON Lines, since a
/// document may be a single line. A file that none recognises is CSV.
inline constexpr std::array kRecognised = {&kJsonFormat, &kJsonLinesFormat, &kLibsvmFormat};

inline const FormatTraits& traits_of(std::optional<Format> format) {
  return *kFormats.at(static_cast<size_t>(format.value_or(Format::csv)));
}

}  // namespace rowcast
