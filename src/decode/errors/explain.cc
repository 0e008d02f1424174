#include "decode/errors/explain.h"

#include <algorithm>
#include <stdexcept>

#include "base/encoding.h"
#include "base/text.h"
#include "decode/convert/converter.h"
#include "decode/convert/lists.h"
#include "decode/errors/advice.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/split.h"
#include "decode/scalar/times.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr size_t kExamples = 10;
constexpr size_t kClipped = 200;
constexpr size_t kContext = 40;

struct Problem {
  std::string cause;
  std::string detail;
  std::string text;
};

std::string where(RecordPlace place) {
  if (!place.path.empty()) return concat(printable(place.path), ", line ", place.line);
  return concat("record ", place.line - 1, " (line ", place.line, " of the batch)");
}

std::optional<Problem> check_number(std::string_view cell, const Group& group, const Plan& plan,
                                    RecordPlace place) {
  const DType dtype = group.field->dtype;
  const auto problem = [&](std::string_view cause, std::string_view mend) {
    return Problem{std::string(cause),
                   concat("expected ", name_of(dtype), ", found ", shown(cell), "; ", mend),
                   std::string(cell)};
  };
  switch (parse_cell(cell, group, plan).fault) {
    case NumberFault::none:
      return std::nullopt;
    case NumberFault::missing:
      return problem("missing value", "the value is missing: set default= to fill such cells");
    case NumberFault::fractional:
      return problem("not a whole number", "it is not a whole number: use a float dtype");
    case NumberFault::out_of_range:
      return problem("out of range", "it is out of range: use a wider dtype");
    default:
      return problem("not a number",
                     dtype == DType::boolean ? "write true, false, 1 or 0, or use Lookup"
                     : group.field->base == 16
                         ? "it is not hexadecimal; use Hash, or list it in na="
                         : advice_on_number(strip_spaces(cell), plan.shape.syntax.decimal,
                                            place.line == 1 && !place.path.empty()));
  }
}

std::optional<Problem> check_digits(std::string_view cell, const Field& field) {
  const std::string_view allowed = field.dtype == DType::boolean ? "01" : "0123456789";
  const std::string_view text = strip_spaces(cell);
  const size_t odd = text.find_first_not_of(allowed);
  if (odd == std::string_view::npos && packed_text(cell, field)) return std::nullopt;
  const std::string found =
      odd == std::string_view::npos
          ? concat(text.size(), " in ", shown(cell), "; check the field's width")
          : concat(shown(text.substr(odd, 1)), " at offset ", odd, " of ", shown(cell));
  return Problem{
      "bad digits",
      concat("expected ", field.digits, " digits from 0 to ", allowed.back(), ", found ", found),
      std::string(cell)};
}

std::optional<Problem> check_time(std::string_view cell, const Group& group) {
  const Field& field = *group.field;
  const std::string_view text = strip_spaces(cell);
  const bool is_gap = is_usually_missing(text);
  if (parse_time(text, field) || (is_gap && group.fill)) return std::nullopt;
  const std::string expected =
      field.format.empty() ? "ISO 8601, such as 2024-01-31T09:30:00" : shown(field.format);
  return Problem{is_gap ? "missing value" : "not a time",
                 concat("expected a time in ", expected, ", found ", shown(cell),
                        is_gap ? "; the value is missing: set default= to fill such cells"
                               : "; check that the date exists, and format="),
                 std::string(cell)};
}

std::optional<Problem> check_item(std::string_view cell, size_t column, const Group& group,
                                  const Plan& plan, RecordPlace place) {
  const Field& field = *group.field;
  if (field.kind == Field::Kind::number) {
    return group.widens ? std::nullopt : check_number(cell, group, plan, place);
  }
  if (field.kind == Field::Kind::time) return check_time(cell, group);
  if (field.kind == Field::Kind::digits) return check_digits(cell, field);
  if (field.kind == Field::Kind::text && !is_valid_text(cell, field, plan.grammar())) {
    if (is_tensorflow(plan.grammar())) return Problem{"missing value", "", std::string(cell)};
    return Problem{
        "not UTF-8",
        concat(
            "expected UTF-8 text, found ", shown(cell),
            "; set encoding= to the file's (\"latin-1\", \"cp1252\", \"gbk\"), or use dtype=bytes"),
        std::string(cell)};
  }
  const bool is_lookup = field.kind == Field::Kind::lookup;
  if (!group.vocabularies.empty() && (is_lookup ? !group.fill : field.oov_buckets == 0) &&
      group.vocabulary(column).find(cell, fingerprint(cell)) == WordTable::kAbsent) {
    return Problem{
        "not in the vocabulary",
        concat("expected a word of the vocabulary, found ", shown(cell),
               is_lookup ? "; add it, or set default=" : "; add it, or set oov_buckets=1"),
        std::string(cell)};
  }
  return std::nullopt;
}

std::optional<Problem> check_cell(std::string_view cell, size_t column, const Group& group,
                                  const Plan& plan, RecordPlace place) {
  if (!group.field->list) return check_item(cell, column, group, plan, place);
  const std::string text = concat(' ', cell);
  ListSplitter splitter;
  if (!splitter.append(text.data(), std::string_view(text).substr(1), *group.field,
                       plan.shape.syntax, nullptr)) {
    return Problem{"bad list",
                   concat("expected list items with no comma or escape inside their quotes, found ",
                          shown(cell), "; write the list with another separator"),
                   std::string(cell)};
  }
  const Cells items = splitter.items(text.data());
  for (size_t i = 0; i < items.count; ++i) {
    if (std::optional<Problem> problem = check_item(items[i], column, group, plan, place)) {
      problem->detail = concat("item ", i, " of the list ", shown(cell), ": ", problem->detail);
      return problem;
    }
  }
  return std::nullopt;
}

// TensorFlow's own words, which programs match on.
std::string tensorflow_detail(const Problem& problem, size_t index, const Plan& plan,
                              RecordPlace place) {
  const bool batched = plan.grammar() == Grammar::decode_csv;
  const std::string record = batched ? concat(" in record ", place.line - 1) : " in record";
  if (problem.cause == "missing value")
    return concat("Field ", index, " is required but missing", record, '!');
  const DType dtype = plan.outputs[index].dtype;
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
                         RecordPlace place) {
  if (is_tensorflow(plan.grammar())) {
    const bool batched = plan.grammar() == Grammar::decode_csv;
    if (plan.schema->open_ended) {
      found =
          std::ranges::count_if(plan.positions, [&](const Positions& at) { return at[0] < found; });
    }
    const size_t expected = plan.outputs.size();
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

BadRecord cell_error(const Plan& plan, RecordPlace place, std::string_view record,
                     const RawCell& cell, uint32_t column, const Problem& problem) {
  const std::string name =
      column < plan.shape.names.size() ? concat(' ', shown(plan.shape.names[column])) : "";
  std::string_view before = record.substr(0, cell.begin);
  if (before.size() > kContext) before.remove_prefix(clip(before, before.size() - kContext).size());
  return {.message = concat(where(place), ", column ", column, name, ": ", problem.detail),
          .cause = problem.cause,
          .path = std::string(place.path),
          .line = place.line,
          .column = column,
          .text = std::string(clip(problem.text, kClipped)),
          .before = std::string(before),
          .after = std::string(clip(record.substr(cell.end), kContext))};
}

BadRecord explain_cells(const Plan& plan, std::string_view record, std::span<const RawCell> cells,
                        RecordPlace place) {
  std::optional<Problem> first;
  uint32_t first_column = UINT32_MAX;
  for (const Group& group : plan.groups) {
    for (const uint32_t index : group.fields) {
      for (size_t at = 0; at < plan.positions[index].size(); ++at) {
        const uint32_t column = plan.positions[index][at];
        if (column >= first_column) continue;
        const std::string text = cell_text(record, cells[column], plan.shape.syntax);
        std::optional<Problem> problem = check_cell(text, at, group, plan, place);
        if (!problem) continue;
        problem->detail =
            is_tensorflow(plan.grammar())
                ? tensorflow_detail(*problem, index, plan, place)
                : concat("field ", shown(plan.outputs[index].name), ' ', problem->detail);
        first = std::move(problem);
        first_column = column;
      }
    }
  }
  if (!first)
    throw std::logic_error(concat(where(place), ": rowcast's kernels and plain path disagree"));
  return cell_error(plan, place, record, cells[first_column], first_column, *first);
}

}  // namespace

BadRecord explain(const Plan& plan, std::string_view record, RecordPlace place) {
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
  return explain_cells(plan, record, cells, place);
}

BadRecord record_error(RecordPlace place, std::string_view cause, std::string_view problem,
                       std::string_view record) {
  return {.message = concat(where(place), ": ", problem, ": ", shown(record)),
          .cause = std::string(cause),
          .path = std::string(place.path),
          .line = place.line,
          .text = std::string(clip(record, kClipped))};
}

BadRecord too_long_error(RecordPlace place, std::string_view record) {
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
