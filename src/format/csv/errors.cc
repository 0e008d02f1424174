// Why a record of CSV is bad.
#include <algorithm>
#include <stdexcept>

#include "decode/engine.h"
#include "format/csv/csv.h"
#include "schema/binding.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// Uses TensorFlow's exact wording, which programs match on.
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
      longer ? "quote a cell that holds the delimiter, set uneven=True to ignore cells at the end, "
               "or check delimiter="
             : "set uneven=True to fill short records, set on_error=, or check delimiter=";
  if (longer && !place.path.empty()) fix += ", skip_rows= and width=";
  // A request's extra cell may be in the middle, such as a label, where uneven= would shift the
  // rest.
  if (place.path.empty() && !plan.shape.names.empty())
    fix =
        concat("the columns are ", some_names(plan.shape.names), "; if the line has those, ", fix);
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

}  // namespace

BadRecord explain_csv(const Plan& plan, std::string_view record, RecordPosition place) {
  const Syntax& syntax = plan.shape.syntax;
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
  auto bad = Engine().find_bad_cell(plan, record, place.line == 1 && !place.path.empty(), place);
  if (!bad)
    throw std::logic_error(
        concat("line ", place.line, ": rowcast's kernels and plain path disagree"));
  if (is_tensorflow(plan.grammar()))
    bad->problem.detail = tensorflow_detail(bad->problem, bad->field, plan, place);
  if (bad->column == kOutside) return outside_error(place, bad->problem);
  return cell_error(plan, place, record, cells[bad->column], bad->column, bad->problem);
}

}  // namespace rowcast
