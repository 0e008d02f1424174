// Digits: one cell of packed digits, such as 0110.
#include "decode/fields/conversion.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

void validate_digits(const Field& field, size_t /*columns*/) {
  require(std::holds_alternative<Column>(field.columns), "Digits takes one column");
  require(field.digits >= 1 && field.digits <= kMostColumns, "width must be from 1 to 1,000,000");
}

void convert_digits(const Cells& cells, const Conversion& with, char* out) {
  const Field& field = *with.group.field;
  const size_t size = size_of(field.dtype);
  for (uint32_t i = 0; i < cells.count; ++i, out += field.digits * size) {
    std::string_view digits = strip_spaces(cells[i]);
    if (digits.size() != field.digits) digits = "";
    size_t done = 0;
    if (with.kernels != nullptr)
      done = with.kernels->packed_digits(digits.data(), digits.size(), field.dtype, out);
    for (; done < digits.size(); ++done) {
      const ParsedNumber digit =
          parse_number(digits.substr(done, 1), field.dtype, '.', Grammar::standard);
      if (digit.fault != NumberFault::none) break;
      copy_element(out + done * size, &digit.bits, size);
    }
    if (done != field.digits) with.failed.push_back(i);
  }
}

Problem explain_digits(std::string_view cell, const Conversion& with) {
  const Field& field = *with.group.field;
  const std::string_view allowed = field.dtype == DType::boolean ? "01" : "0123456789";
  const std::string_view text = strip_spaces(cell);
  const size_t odd = text.find_first_not_of(allowed);
  return {
      "bad digits",
      concat("expected ", field.digits, " digits from 0 to ", allowed.back(), ", found ",
             odd == std::string_view::npos
                 ? concat(text.size(), " in ", shown(cell), "; check the field's width")
                 : concat(shown(text.substr(odd, 1)), " at offset ", odd, " of ", shown(cell)))};
}

constexpr KindOption kDigitsOptions[] = {{"width", &Field::digits, KindOption::Stored::required}};

}  // namespace

const FieldKind kDigitsKind = {.name = "digits",
                               .holds = FieldKind::Holds::numbers,
                               .usual_dtype = DType::float32,
                               .chooses_dtype = true,
                               .fits_in_list = false,
                               .options = kDigitsOptions,
                               .validate = validate_digits,
                               .convert = convert_digits,
                               .explain = explain_digits};

}  // namespace rowcast
