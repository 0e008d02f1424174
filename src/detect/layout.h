// What is learned from the head of a file.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/notices.h"
#include "detect/head_reader.h"
#include "io/decompress.h"
#include "rowcast/error.h"
#include "schema/plan.h"

namespace rowcast {

struct Detected {
  Framing framing;
  RecordShape shape;  ///< Width 0 if the file holds no record, not even a header.
  TextPosition data_start;
  bool header = false;
  uint64_t skip_rows = 0;
  std::optional<char> decimal;  ///< If it was set, or some number showed it.
  bool has_padding = false;     ///< Some cell is padded with spaces.
  /// A cell such as 1.234, if nothing in the file shows whether its point groups digits.
  std::string doubtful_point;
  std::vector<Notice> doubts;
};

/// The start of a file, and the state that formats share while they recognise it and detect its
/// layout. It owns none of what it refers to. Ambiguity throws std::invalid_argument.
class Head {
 public:
  Head(HeadReader& from, const std::string& of_file, const SchemaData& for_schema, Detected& result)
      : reader(from), name(of_file), schema(for_schema), found(result) {}

  /// The first few lines. They are read at the first call.
  std::string_view text();
  /// Whether the schema sets no format, and would suit a format with keys.
  [[nodiscard]] bool may_have_keys() const;
  /// The framing for a format in which every line is a record, whatever quotes it holds.
  [[nodiscard]] Framing framing_of_lines(Format format, std::string_view usual_comment) const;

  HeadReader& reader;
  const std::string& name;
  const SchemaData& schema;
  Detected& found;
  uint64_t line = 1;  ///< Where `text` starts, and later the line that an error names.
  std::optional<char> declared_delimiter;

 private:
  std::optional<std::string_view> text_;
};

/// Detects the layout of a CSV file.
void lay_out_table(Head& head);

/// Leaves the reader at the first record. `utf8` overrides the schema's encoding.
Detected detect_layout(HeadReader& reader, const std::string& name, const SchemaData& schema,
                       bool utf8);

/// Everything that is known about one opened file. Threads share it as const.
struct FileLayout {
  size_t index = 0;
  std::string name;
  std::optional<FileVersion> version;
  bool seekable = false;
  bool compressed = false;
  Compression resumable = Compression::none;  ///< The codec, if the text can have seek points.
  Framing framing;
  TextPosition data_start;
  /// The options that reading used, except for names and width, which the plan has.
  Dialect dialect;
  std::shared_ptr<const Plan> plan;  ///< Null if the file's first lines hold no record.
  /// The first plan that decodes the same way as `plan`. Shuffled records that share it are decoded
  /// together.
  std::shared_ptr<const Plan> shared_plan;
  std::shared_ptr<const Plan> judging_plan;  ///< For the values that rows are chosen by.
  std::vector<std::string> path_values;      ///< For each of SchemaData::path_columns.
  std::string doubtful_point;
  bool has_padding = false;
  std::vector<Notice> doubts;
  std::shared_ptr<Notices> notices;  ///< Receives the doubts that arise while the file is read.
  /// The file's codec, set if only an extent is read. An extent is never `seekable`.
  std::optional<Compression> extent_codec;
  /// Converts a line number to one in the whole file. If an extent's first line is unknown, this
  /// counts the lines before the extent.
  std::function<uint64_t(uint64_t line)> line_in_file = std::identity();
};

/// Throws if a file with no plan turns out to have a record, on `line`.
void require_plan(const FileLayout& layout, uint64_t line);

/// A fault in how a file fits its schema, as an error that names the file.
DecodeError layout_error(const std::string& name, uint64_t line, std::string_view problem);

}  // namespace rowcast
