#include "decode/errors/explain.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "decode/engine.h"
#include "decode/errors/advice.h"
#include "decode/scalar/split.h"

namespace rowcast {
namespace {

constexpr size_t kClipped = 200;
constexpr size_t kContext = 40;

std::string where(RecordPosition place) {
  if (!place.path.empty()) return concat(printable(place.path), ", line ", place.line);
  return concat("record ", place.line - 1, " (line ", place.line, " of the batch)");
}

std::string context_before(std::string_view record, size_t at) {
  std::string_view before = record.substr(0, at);
  if (before.size() > kContext) before.remove_prefix(clip(before, before.size() - kContext).size());
  return std::string(before);
}

}  // namespace

BadRecord cell_error(const Plan& plan, RecordPosition place, std::string_view record,
                     const RawCell& cell, uint32_t column, const Problem& problem) {
  const std::string name =
      column < plan.shape.names.size() ? concat(' ', shown(plan.shape.names[column])) : "";
  const bool is_key = plan.paths && !plan.shape.syntax.by_position;
  return {.message = concat(where(place), is_key ? ", key" : concat(", column ", column), name,
                            ": ", problem.detail),
          .cause = problem.cause,
          .path = std::string(place.path),
          .line = place.line,
          .column = is_key ? std::nullopt : std::optional(column),
          .text = std::string(clip(problem.text, kClipped)),
          .before = context_before(record, cell.begin),
          .after = std::string(clip(record.substr(cell.end), kContext))};
}

BadRecord outside_error(RecordPosition place, const Problem& problem) {
  return {.message = concat(where(place),
                            problem.text.empty() ? ", a column that the file lacks: "
                                                 : ", a value from its path: ",
                            problem.detail),
          .cause = problem.cause,
          .path = std::string(place.path),
          .line = place.line,
          .text = std::string(clip(problem.text, kClipped))};
}

BadRecord explain_with_keys(const Plan& plan, std::string_view record, RecordPosition place) {
  Engine engine;
  const std::optional<BadCell> bad = engine.find_bad_cell(plan, record, false, place);
  if (bad && bad->column == kOutside) return outside_error(place, bad->problem);
  const FoundCells& found = engine.tile().found;
  // A tile has one byte in front of its first record.
  if (bad) {
    // An unescaped string is stored after the record, so its offsets need clamping.
    const size_t end = std::min(found.cells.end[bad->column] - size_t{1}, record.size());
    return cell_error(plan, place, record,
                      {std::min<size_t>(found.cells.before[bad->column], end), end},
                      plan.column_of(bad->column), bad->problem);
  }
  BadRecord error = fault_error(found.fault, record, 1, place);
  // A document may have all of its records on one line.
  if (plan.format().frame != nullptr && error.line == place.line && !place.path.empty())
    error.message += concat(" (in the record ", shown(record), ", from whose start bytes count)");
  return error;
}

BadRecord fault_error(const FormatFault& fault, std::string_view record, size_t start,
                      RecordPosition place) {
  const std::string_view before = record.substr(0, fault.at - start);
  const std::string_view rest = record.substr(before.size());
  const size_t byte = before.size() - before.rfind('\n');
  if (!place.path.empty()) place.line += std::ranges::count(before, '\n');
  return {.message =
              concat(where(place), fault.key ? ", key " + shown(*fault.key) : "", ": expected ",
                     fault.expected, ", found ", rest.empty() ? "the end of the line" : shown(rest),
                     " at byte ", byte, fault.advice.empty() ? "" : "; ", fault.advice),
          .cause = std::string(fault.cause),
          .path = std::string(place.path),
          .line = place.line,
          .text = std::string(clip(rest, kClipped)),
          .before = context_before(record, before.size())};
}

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

  return plan.format().explain(plan, record, place);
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
  if (const std::string_view start = strip_spaces(record);
      start.starts_with('{') || starts_json_array(start))
    return record_error(
        place, "record too long",
        R"(the record is over the limit of 64 MiB; if it is a JSON document of many records, set format="json", and records= if they are inside an object; if not, look for a bracket or a quote that is never closed)",
        record);
  return record_error(place, "record too long",
                      "the record is over the limit of 64 MiB; look for a quote that is never "
                      "closed (quote=\"\" turns quoting off) or for missing line ends",
                      record);
}

}  // namespace rowcast
