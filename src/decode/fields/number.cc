// Number: decimal or hexadecimal text, correctly rounded.
#include "decode/errors/advice.h"
#include "decode/fields/conversion.h"
#include "decode/scalar/numbers.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

void validate_number(const Field& field, size_t /*columns*/) {
  require(field.base == 10 ||
              (field.base == 16 && !is_float(field.dtype) && field.dtype != DType::boolean),
          "base must be 10, or 16 with an integer dtype such as \"int64\"");
}

void convert_numbers(const Cells& cells, const Conversion& with, char* out) {
  const Group& group = with.group;
  with.scratch.numbers.convert(cells, group, with.plan, with.kernels, with.tuning, out,
                               with.failed);
  const size_t size = size_of(group.field->dtype);
  for (size_t i = 0; !group.fills.empty() && i < cells.count; ++i) {
    if (is_missing_number(cells[i], group, with.plan.grammar()))
      copy_element(out + i * size, &group.fills[i % group.width], size);
  }
}

Problem explain_number(std::string_view cell, const Conversion& with) {
  const Field& field = *with.group.field;
  const auto problem = [&](std::string_view cause, std::string_view advice) {
    return Problem{std::string(cause), concat("expected ", name_of(field.dtype), ", found ",
                                              shown(cell), "; ", advice)};
  };
  switch (parse_cell(cell, with.group, with.plan).fault) {
    case NumberFault::missing:
      return problem("missing value",
                     with.plan.grammar() == Grammar::lossless
                         ? "the value is missing: give a float dtype in types=, or use rc.table"
                     : with.plan.paths && cell.empty()
                         ? "the value is missing: check the key's spelling, or set default="
                         : "the value is missing: set default= to fill such cells");
    case NumberFault::fractional:
      return problem("not a whole number", "it is not a whole number: use a float dtype");
    case NumberFault::out_of_range:
      return problem("out of range", "it is out of range: use a wider dtype");
    default:
      return problem("not a number",
                     field.dtype == DType::boolean ? "write true, false, 1 or 0, or use Lookup"
                     : field.base == 16
                         ? "it is not hexadecimal; use Hash, or list it in na="
                         : advice_on_number(strip_spaces(cell), with.plan.shape.syntax.decimal,
                                            with.may_be_header));
  }
}

constexpr KindOption kNumberOptions[] = {{"base", &Field::base, KindOption::Stored::if_changed}};

}  // namespace

const FieldKind kNumberKind = {.name = "number",
                               .holds = FieldKind::Holds::numbers,
                               .usual_dtype = DType::float32,
                               .chooses_dtype = true,
                               .takes_default = true,
                               .merges = true,
                               .options = kNumberOptions,
                               .validate = validate_number,
                               .convert = convert_numbers,
                               .explain = explain_number};

}  // namespace rowcast
