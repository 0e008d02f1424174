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
  bool has_padding = false;     ///< Some cell is set off by spaces.
  /// A cell such as 1.234, if nothing in the file shows whether its point groups digits.
  std::string doubtful_point;
  std::vector<Notice> doubts;
};

/// The start of a file, while its format is recognised and laid out. Doubt throws
/// std::invalid_argument.
class Head {
 public:
  Head(HeadReader& from, const std::string& of_file, const SchemaData& for_schema, Detected& result)
      : reader(from), name(of_file), schema(for_schema), found(result) {}

  /// The first few lines. They are read at the first call.
  std::string_view text();
  /// Whether the schema leaves the format open, and could be for one with keys.
  [[nodiscard]] bool may_have_keys() const;
  /// For a format whose records are lines, whatever they hold.
  [[nodiscard]] Framing framing_of_lines(Format format, std::string_view usual_comment) const;

  HeadReader& reader;
  const std::string& name;
  const SchemaData& schema;
  Detected& found;
  uint64_t line = 1;  ///< Of the text, and then of whatever is in doubt.
  std::optional<char> declared_delimiter;

 private:
  std::optional<std::string_view> text_;
};

void lay_out_table(Head& head);

/// Leaves the reader at the first record. `utf8` overrides the schema's encoding.
Detected detect_layout(HeadReader& reader, const std::string& name, const SchemaData& schema,
                       bool utf8);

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
  /// The first that decodes alike. Shuffled records of one plan are decoded many at a time.
  std::shared_ptr<const Plan> shared_plan;
  std::shared_ptr<const Plan> judging_plan;  ///< For the values that rows are chosen by.
  std::vector<std::string> path_values;      ///< For each of SchemaData::path_columns.
  std::string doubtful_point;
  bool has_padding = false;
  std::vector<Notice> doubts;
  std::shared_ptr<Notices> notices;  ///< For the doubts that arise on the way through it.
  /// Set if only an extent is read, which is not seekable: the codec that it is read through.
  std::optional<Compression> extent_codec;
  /// A line's number in the file. If an extent's first line is not known, this counts up to it.
  std::function<uint64_t(uint64_t line)> line_in_file = std::identity();
};

/// Throws if a file with no plan turns out to have a record, on `line`.
void require_plan(const FileLayout& layout, uint64_t line);

/// A fault in how a file fits its schema, as an error that names the file.
DecodeError layout_error(const std::string& name, uint64_t line, std::string_view problem);

}  // namespace rowcast
