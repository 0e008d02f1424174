#include "detect/layout.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "detect/columns.h"
#include "detect/dialect.h"
#include "detect/doubts.h"
#include "detect/numbers.h"

namespace rowcast {
namespace {

// Reads Excel's first line "sep=;", which may be in quotes.
std::optional<char> delimiter_in_first_line(std::string_view head) {
  std::string_view line =
      head.substr(0, std::min<size_t>(head.substr(0, 9).find_first_of("\r\n"), 9));
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  return line.size() == 5 && equals_lower(line.substr(0, 4), "sep=") ? std::optional(line[4])
                                                                     : std::nullopt;
}

void refuse_binary(std::string_view head) {
  const std::string_view start = head.substr(0, 256);
  if (start.size() >= 4 &&
      static_cast<size_t>(4 * std::ranges::count(start, '\0')) > start.size()) {
    throw std::invalid_argument(
        "the file is full of NUL bytes; if it is UTF-16 text, set encoding=\"utf-16-le\" or "
        "\"utf-16-be\"");
  }
}

Blanks blanks_for(const SchemaData& schema, uint32_t width) {
  if (is_tensorflow(schema.grammar))
    return schema.dialect.skip_blank.value_or(true) ? Blanks::drop_lines : Blanks::keep;
  if (schema.dialect.skip_blank)
    return *schema.dialect.skip_blank ? Blanks::drop_rows : Blanks::keep;
  return width == 1 ? Blanks::drop_trailing : Blanks::drop_rows;
}

// Moves to the start of a row of the sample, or past its line end.
void move_to(HeadReader& reader, std::string_view head, const Sample& sample, size_t row,
             bool past) {
  const std::string_view record = sample.raw(row);
  reader.skip_to(
      {reader.position().offset + (record.data() - head.data()), sample.records.lines[row]});
  if (!past) return;
  uint64_t lines = 1;
  for (size_t at = 0; at < record.size(); ++at) {
    if (is_line_end(record[at])) {
      at += line_end_size(record.substr(at), true) - 1;
      ++lines;
    }
  }
  reader.skip_lines(lines);
}

}  // namespace

std::string_view Head::text() {
  if (text_) return *text_;
  Framing framing = found.framing;
  if (schema.dialect.skip_blank == false) framing.blanks = Blanks::keep;
  text_ = reader.head(framing);
  if (!is_tensorflow(schema.grammar)) declared_delimiter = delimiter_in_first_line(*text_);
  if (declared_delimiter) {
    reader.skip_lines(1);
    ++found.skip_rows;
    text_ = reader.head(framing);
  }
  line = reader.position().line;
  if (!schema.dialect.encoding && !is_tensorflow(schema.grammar)) refuse_binary(*text_);
  return *text_;
}

bool Head::may_have_keys() const {
  const Dialect& dialect = schema.dialect;
  return !dialect.format && !is_tensorflow(schema.grammar) && option_of_csv(dialect).empty() &&
         !dialect.names && !dialect.header && std::ranges::all_of(schema.fields, is_all_named);
}

Framing Head::framing_of_lines(Format format, std::string_view usual_comment) const {
  Framing framing{syntax_of({.format = format}),
                  schema.dialect.comment.value_or(std::string(usual_comment)),
                  schema.dialect.skip_blank.value_or(true) ? Blanks::drop_rows : Blanks::keep};
  framing.syntax.encoding = found.framing.syntax.encoding;
  return framing;
}

void lay_out_table(Head& start_of_file) {
  auto [reader, schema, found, line] =
      std::tie(start_of_file.reader, start_of_file.schema, start_of_file.found, start_of_file.line);
  const Dialect& dialect = schema.dialect;
  Syntax& syntax = found.framing.syntax;
  const std::string_view head = start_of_file.text();
  if (const std::optional<char> declared = start_of_file.declared_delimiter;
      !delimiter_of(dialect)) {
    syntax.set_delimiter(declared ? concat(*declared)
                                  : detect_delimiter(head, found.framing, schema));
    if (!declared && !is_tensorflow(schema.grammar)) doubt_delimiter(found, head, line, schema);
  }

  if (is_tensorflow(schema.grammar)) found.framing.blanks = blanks_for(schema, 0);
  syntax.trim = dialect.trim.value_or(true);
  Sample sample(head, found.framing, line);
  if (sample.size() == 0 && dialect.skip_blank == false) {
    found.framing.blanks = Blanks::keep;
    sample = Sample(head, found.framing, line);
  }
  if (sample.size() == 0) return;
  // Check the limit before looking at the cells, which would be slow.
  if (head.size() > kMostColumns) require_columns_within_limit(sample.usual_width(1).width);
  sample.na = schema.na;
  const TableStart start = find_table_start(sample, schema);
  line = sample.records.lines[start.row];
  const size_t first = start.row + (start.header ? 1 : 0);
  if (!dialect.trim) {
    const Padding padding = detect_padding(sample, first);
    syntax.trim = padding == Padding::usual;
    found.has_padding = padding != Padding::none;
  }
  found.shape.syntax = syntax;
  find_columns(found, sample, start, schema);
  find_decimal(found, sample, first, schema);
  found.shape.syntax.decimal = syntax.decimal = found.decimal.value_or('.');
  found.framing.blanks = blanks_for(schema, found.shape.width);
  found.header = start.header;
  if (start.row != 0) found.skip_rows = line - 1;
  find_doubts(found, sample, start, schema);
  // Blank lines above a headerless table are its rows only if the user asks to keep them.
  if (start.header || start.row != 0 || found.framing.blanks == Blanks::drop_trailing) {
    move_to(reader, head, sample, start.row, start.header);
  }
}

DecodeError layout_error(const std::string& name, uint64_t line, std::string_view problem) {
  return DecodeError({.message = concat(printable(name), ", line ", line, ": ", problem),
                      .cause = "layout",
                      .path = name,
                      .line = line});
}

void require_plan(const FileLayout& layout, uint64_t line) {
  if (layout.plan) return;
  throw layout_error(layout.name, line,
                     "the first lines show no columns; set delimiter= and width=");
}

Detected detect_layout(HeadReader& reader, const std::string& name, const SchemaData& schema,
                       bool utf8) {
  const Dialect& dialect = schema.dialect;
  Detected found{.framing = {syntax_of(dialect), dialect.comment.value_or("")},
                 .skip_rows = dialect.skip_rows.value_or(0)};
  if (utf8) found.framing.syntax.encoding.clear();
  reader.skip_byte_order_mark();
  reader.skip_lines(found.skip_rows);
  Head head(reader, name, schema, found);
  head.line = reader.position().line;
  try {
    const auto recognises = [&](const FormatTraits* format) { return format->recognise(head); };
    const auto* const seen =
        dialect.format ? kRecognised.end() : std::ranges::find_if(kRecognised, recognises);
    (seen != kRecognised.end() ? **seen : traits_of(dialect.format)).lay_out(head);
  } catch (const std::invalid_argument& doubt) {
    throw layout_error(name, head.line, doubt.what());
  }
  found.data_start = reader.position();
  return found;
}

}  // namespace rowcast
