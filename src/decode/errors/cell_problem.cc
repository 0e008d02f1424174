#include "decode/errors/cell_problem.h"

#include "base/text.h"
#include "decode/convert/converter.h"
#include "decode/convert/lists.h"
#include "decode/convert/pairs.h"
#include "decode/errors/advice.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/times.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

std::optional<Problem> check_number(std::string_view cell, const Group& group, const Plan& plan,
                                    RecordPosition place) {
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
                                            place.line == 1 && !place.path.empty() &&
                                                plan.format() == Format::csv));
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
                                  const Plan& plan, RecordPosition place) {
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

std::optional<Problem> check_places(const Cells& keys, const Group& group, const Plan& plan,
                                    uint32_t width) {
  std::vector<uint64_t> converted(keys.count + kPadding);
  Tuning tuning;
  Arena arena;
  Converter().convert(keys, {plan, group, nullptr, tuning, arena},
                      reinterpret_cast<char*>(converted.data()));
  to_buckets(converted, group.field->buckets);
  std::vector<uint64_t> wide(keys.count);
  widen_keys(reinterpret_cast<const char*>(converted.data()), group.field->dtype, wide);
  const std::optional<size_t> at = find_misplaced(wide, width);
  if (!at) return std::nullopt;
  const std::string key(keys[*at]);
  if (wide[*at] >= width)
    return Problem{"index past the width",
                   concat("expected an index from 0 to ", width - 1, ", found ", shown(key),
                          "; indices are taken as written, so raise width="),
                   key};
  return Problem{"repeated index",
                 concat("expected each index once in a dense row, found ", shown(key),
                        " at an index that is taken; leave out width= to keep both"),
                 key};
}

std::optional<Problem> check_pairs(const CellToCheck& checked, const Group& group, const Plan& plan,
                                   RecordPosition place) {
  const auto& [text, cell, column, nested, items] = checked;
  const PairOptions& options = *pairs_of(*group.field);
  PairSplitter splitter;
  if (const auto broken = nested.nesting == kScalar
                              ? splitter.append(text, cell, *group.field, nullptr)
                              : splitter.append(text, *items, nested))
    return Problem{"broken pair",
                   concat("expected key", options.assign, "value, found ", shown(*broken),
                          "; write both, with no space between"),
                   std::string(*broken)};
  const Cells keys = splitter.keys(text);
  const Cells values = splitter.values(text);
  for (size_t i = 0; i < keys.count; ++i) {
    std::optional<Problem> problem = check_item(keys[i], 0, group, plan, place);
    const std::string_view part = problem ? "key" : "value";
    if (!problem) problem = check_item(values[i], 0, group.pair_values->group, plan, place);
    if (!problem) continue;
    if (part == "value" && problem->cause == "not a number")
      problem->detail = concat("expected ", name_of(options.dtype), ", found ", shown(values[i]),
                               "; write nan, or leave the pair out");
    problem->detail = concat("pair ", i, ' ', shown(concat(keys[i], options.assign, values[i])),
                             ", its ", part, ": ", problem->detail);
    return problem;
  }
  return options.width ? check_places(keys, group, plan, *options.width) : std::nullopt;
}

}  // namespace

std::optional<Problem> check_cell(const CellToCheck& checked, const Group& group, const Plan& plan,
                                  RecordPosition place) {
  const auto& [text, cell, column, nested, found] = checked;
  if (group.pair_values) return check_pairs(checked, group, plan, place);
  if (!group.field->list) return check_item(cell, column, group, plan, place);
  ListSplitter splitter;
  if (nested.nesting != kScalar) {
    splitter.append(*found, nested);
  } else if (!splitter.append(text, cell, *group.field, plan.shape.syntax, nullptr)) {
    return Problem{"bad list",
                   concat("expected list items with no comma or escape inside their quotes, found ",
                          shown(cell), "; write the list with another separator"),
                   std::string(cell)};
  }
  const Cells items = splitter.items(text);
  for (size_t i = 0; i < items.count; ++i) {
    if (std::optional<Problem> problem = check_item(items[i], column, group, plan, place)) {
      problem->detail = concat("item ", i, " of the list ", shown(cell), ": ", problem->detail);
      return problem;
    }
  }
  return std::nullopt;
}

}  // namespace rowcast
