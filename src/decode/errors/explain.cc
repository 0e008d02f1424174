#include "decode/errors/explain.h"

#include <algorithm>
#include <stdexcept>

#include "base/encoding.h"
#include "base/text.h"
#include "decode/engine.h"
#include "decode/errors/advice.h"
#include "decode/scalar/split.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr size_t kExamples = 10;
constexpr size_t kClipped = 200;
constexpr size_t kContext = 40;

std::string where(RecordPosition place) {
  if (!place.path.empty()) return concat(printable(place.path), ", line ", place.line);
  return concat("record ", place.line - 1, " (line ", place.line, " of the batch)");
}

// TensorFlow's own words, which programs match on.
std::string tensorflow_detail(const Problem& problem, size_t index, const Plan& plan,
                              RecordPosition place) {
  const bool batched = plan.grammar() == Grammar::decode_csv;
  const std::string record = batched ? concat(" in record ", place.line - 1) : " in record";
  if (problem.cause == "missing value")
    return concat("Field ", index, " is required but missing", record, '!');
  const DType dtype = (*plan.outputs)[index].dtype;
  const std::string_view type = dtype == DType::float32   ? "float"
                                : dtype == DType::float64 ? "double"
                                                          : name_of(dtype);
  return concat("Field ", index, record, " is not a valid ", type, ": ",
                printable(clip(problem.text, 60)),
                batched ? ""
                        : "; if the type was inferred from earlier rows, set column_defaults, or "
                          "num_rows_for_inference=None");
}

bool has_backslash_before(std::string_view record, char byte, const Plan& plan) {
  return !plan.shape.syntax.escape && record.find(concat('\\', byte)) != std::string_view::npos;
}

std::string_view quote_detail(QuoteFault fault, std::string_view record, const Plan& plan) {
  const Grammar grammar = plan.grammar();
  if (fault == QuoteFault::dangling_escape)
    return "expected a character after the escape; double it, or check escape=";
  if (!is_tensorflow(grammar) && record.starts_with("{\""))
    return R"(expected CSV; if this is JSON Lines, name the columns by their keys and set format="jsonl")";
  if (!is_tensorflow(grammar) && has_backslash_before(record, plan.shape.syntax.quote, plan))
    return R"(expected a doubled quote inside quotes; if a backslash escapes it, set escape="\\")";
  const bool batched = grammar == Grammar::decode_csv;
  if (fault == QuoteFault::stray) {
    return batched ? "Unquoted fields cannot have quotes/CRLFs inside"
                   : "Unquoted fields cannot have quotes inside";
  }
  if (fault == QuoteFault::unclosed) {
    if (batched) return "Quoted field has to end with quote followed by delim or end";
    if (is_tensorflow(grammar)) return "Reached end of file without closing quoted field in record";
    return "expected a closing quote, but the quote is never closed; close it, or set quote=\"\" "
           "if quotes are plain text";
  }
  if (is_tensorflow(grammar)) return "Quote inside a string has to be escaped by another quote";
  return "expected a delimiter after the closing quote; double a quote that is inside quotes, or "
         "set quote=\"\" if quotes are plain text";
}

std::string width_detail(size_t found, std::string_view record, const Plan& plan,
                         RecordPosition place) {
  if (is_tensorflow(plan.grammar())) {
    const bool batched = plan.grammar() == Grammar::decode_csv;
    if (plan.schema->open_ended) {
      found = std::ranges::count_if(plan.positions,
                                    [&](const ColumnNumbers& at) { return at[0] < found; });
    }
    const size_t expected = plan.outputs->size();
    return concat("Expect ", expected, " fields but have ",
                  found > expected && !batched ? "more" : std::to_string(found), " in record",
                  batched ? concat(' ', place.line - 1) : "");
  }
  const Dialect& dialect = plan.schema->dialect;
  const bool implied = place.path.empty() && !dialect.width && !dialect.names;
  const bool longer = found > plan.shape.width;
  const Syntax& syntax = plan.shape.syntax;
  std::string fix =
      longer ? "quote a cell that holds the delimiter, set uneven=True to ignore extra cells, or "
               "check delimiter="
             : "set uneven=True to fill short records, set on_error=\"skip\", or check delimiter=";
  if (longer && !place.path.empty()) fix += ", skip_rows= and width=";
  if (longer && implied)
    fix = concat("if lines have more columns than the schema uses, set width=", found);
  if (is_space(syntax.delimiter) && !syntax.spaced &&
      (record.find("  ") != std::string_view::npos || record.starts_with(' ')))
    fix = R"(if columns are aligned with spaces, set delimiter=r"\s+")";
  if (longer ? has_backslash_before(record, syntax.delimiter, plan)
             : !syntax.escape && record.ends_with('\\'))
    fix = R"(if a backslash makes the next character text, set escape="\\")";
  if (!place.path.empty() && (place.line == 1 || record.starts_with('#')))
    fix = "if this line is not part of the table, set skip_rows= or comment=; or " + fix;
  return concat("expected ", counted(plan.shape.width, "field"), ", found ", found,
                " with delimiter ", shown(syntax.written_delimiter()), "; ", fix);
}

std::string context_before(std::string_view record, size_t at) {
  std::string_view before = record.substr(0, at);
  if (before.size() > kContext) before.remove_prefix(clip(before, before.size() - kContext).size());
  return std::string(before);
}

BadRecord cell_error(const Plan& plan, RecordPosition place, std::string_view record,
                     const RawCell& cell, uint32_t column, const Problem& problem) {
  const std::string name =
      column < plan.shape.names.size() ? concat(' ', shown(plan.shape.names[column])) : "";

  const bool is_json = plan.format() == Format::jsonl;
  return {.message = concat(where(place), is_json ? ", key" : concat(", column ", column), name,
                            ": ", problem.detail),
          .cause = problem.cause,
          .path = std::string(place.path),
          .line = place.line,
          .column = is_json ? std::nullopt : std::optional(column),
          .text = std::string(clip(problem.text, kClipped)),
          .before = context_before(record, cell.begin),
          .after = std::string(clip(record.substr(cell.end), kContext))};
}

BadRecord explain_bad_cell(const Plan& plan, std::string_view record, const RawCell& cell,
                           RecordPosition place, BadCell bad) {
  bad.problem.detail =
      is_tensorflow(plan.grammar())
          ? tensorflow_detail(bad.problem, bad.field, plan, place)
          : concat("field ", shown((*plan.outputs)[bad.field].name), ' ', bad.problem.detail);
  return cell_error(plan, place, record, cell, bad.column, bad.problem);
}

BadRecord explain_in_format(const Plan& plan, std::string_view record, RecordPosition place) {
  Engine engine;
  const std::optional<BadCell> bad = engine.find_bad_cell(plan, record, false);
  const Tile& tile = engine.tile();
  // A tile has one byte in front of its first record.
  if (const FormatFault& fault = tile.found().fault; !bad) {
    const std::string_view rest = record.substr(fault.at - 1);
    return {.message =
                concat(where(place), fault.key ? ", key " + shown(*fault.key) : "", ": expected ",
                       fault.expected, ", found ",
                       rest.empty() ? "the end of the line" : shown(rest), " at byte ", fault.at),
            .cause = std::string(fault.cause),
            .path = std::string(place.path),
            .line = place.line,
            .text = std::string(clip(rest, kClipped)),
            .before = context_before(record, fault.at - 1)};
  }
  const CellList& found = tile.found().cells;
  return explain_bad_cell(
      plan, record, {found.before[bad->column], found.end[bad->column] - size_t{1}}, place, *bad);
}

}  // namespace

BadRecord explain(const Plan& plan, std::string_view record, RecordPosition place) {
  const Syntax& syntax = plan.shape.syntax;
  std::string transcoded;
  if (!syntax.encoding.empty()) {
    if (!Transcoder(syntax.encoding).convert_whole(record, transcoded)) {
      return record_error(place, "bad encoding",
                          concat("expected ", syntax.encoding, " text; check encoding="), record);
    }
    record = transcoded;
  }
  record = without_line_end(record, plan.grammar(), syntax.escape);
  if (record.size() > kLongestRecord) return too_long_error(place, record);

  if (plan.format() != Format::csv) return explain_in_format(plan, record, place);
  std::vector<RawCell> cells;
  const size_t found = split_record(record, syntax, plan.grammar(), plan.shape.width,
                                    plan.reads_whole_record(), cells);
  if (!cells.empty() && cells.back().fault != QuoteFault::none) {
    const RawCell& cell = cells.back();
    const std::string text = cell_text(record, cell, syntax);
    return cell_error(
        plan, place, record, cell, static_cast<uint32_t>(found - 1),
        {"bad quoting", concat(quote_detail(cell.fault, record, plan), ": ", shown(text)), text});
  }
  if (!plan.allows_width(found, plan.shape.width)) {
    return record_error(place, "wrong number of fields", width_detail(found, record, plan, place),
                        record);
  }
  cells.resize(plan.shape.width, {record.size(), record.size()});
  const auto bad = Engine().find_bad_cell(plan, record, place.line == 1 && !place.path.empty());
  if (!bad)
    throw std::logic_error(concat(where(place), ": rowcast's kernels and plain path disagree"));
  return explain_bad_cell(plan, record, cells[bad->column], place, *bad);
}

BadRecord record_error(RecordPosition place, std::string_view cause, std::string_view problem,
                       std::string_view record) {
  return {.message = concat(where(place), ": ", problem, ": ", shown(record)),
          .cause = std::string(cause),
          .path = std::string(place.path),
          .line = place.line,
          .text = std::string(clip(record, kClipped))};
}

BadRecord too_long_error(RecordPosition place, std::string_view record) {
  if (starts_json_array(record)) return record_error(place, "record too long", kJsonArray, record);
  return record_error(place, "record too long",
                      "the record is over the limit of 64 MiB; look for a quote that is never "
                      "closed (quote=\"\" turns quoting off) or for missing line ends",
                      record);
}

void add_error(ErrorReport& report, BadRecord record) {
  ++report.count;
  ++report.causes[record.cause];
  if (report.examples.size() < kExamples) report.examples.push_back(std::move(record));
}

void merge_errors(ErrorReport& report, const ErrorReport& later) {
  report.count += later.count;
  report.empty_rows += later.empty_rows;
  for (const auto& [cause, count] : later.causes) report.causes[cause] += count;
  for (const BadRecord& example : later.examples) {
    if (report.examples.size() < kExamples) report.examples.push_back(example);
  }
}

std::string summarize(const ErrorReport& report, OnError on_error) {
  std::string summary;
  if (report.empty_rows != 0) {
    summary =
        concat("dropped ", counted(report.empty_rows, "row"),
               " of delimiters only (skip_blank=False keeps them)", report.count != 0 ? "; " : "");
  }
  if (report.count == 0) return summary;
  summary += concat(on_error == OnError::mask ? "masked " : "skipped ",
                    counted(report.count, "bad record"));
  return report.examples.empty() ? summary
                                 : concat(summary, "; the first: ", report.examples[0].message);
}

}  // namespace rowcast
