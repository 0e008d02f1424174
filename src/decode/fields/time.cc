// Time: dates and times, as units since 1970.
#include "decode/fields/conversion.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/times.h"

namespace rowcast {
namespace {

void validate_time(const Field& field, size_t /*columns*/) {
  const std::string_view format = field.format;
  for (size_t at = 0; (at = format.find('%', at)) != std::string_view::npos; at += 2) {
    require(at + 1 < format.size() && std::string_view("YymbBdaAHIpMSfzZ%").find(format[at + 1]) !=
                                          std::string_view::npos,
            "format has ", shown(format.substr(at, 2)),
            "; it may have %Y %y %m %b %B %d %a %A %H %I %p %M %S %f %z %Z and %%");
  }
  const auto has = [&](std::string_view directive) {
    return format.find(directive) != std::string_view::npos;
  };
  require(!has("%p") || !has("%H"), "format has %p with %H, which counts to 24; use %I");
}

void convert_times(const Cells& cells, const Conversion& with, char* out) {
  for (uint32_t i = 0; i < cells.count; ++i) {
    const std::string_view cell = strip_spaces(cells[i]);
    std::optional<int64_t> time = parse_time(cell, *with.group.field);
    if (const TimeForm form = with.group.treatment.time_form;
        with.group.widens && common_form(form, form_of_time(cell)) != form)
      time.reset();
    if (!time && is_usually_missing(cell)) time = with.group.fill;
    reinterpret_cast<int64_t*>(out)[i] = time.value_or(0);
    if (!time) with.failed.push_back(i);
  }
}

Problem explain_time(std::string_view cell, const Conversion& with) {
  const std::string& format = with.group.field->format;
  const bool is_gap = is_usually_missing(strip_spaces(cell));
  return {is_gap ? "missing value" : "not a time",
          concat("expected a time in ",
                 format.empty() ? "ISO 8601, such as 2024-01-31T09:30:00" : shown(format),
                 ", found ", shown(cell),
                 is_gap ? "; the value is missing: set default= to fill such cells"
                        : "; check that the date exists, and format=")};
}

constexpr KindOption kTimeOptions[] = {{"format", &Field::format, KindOption::Stored::if_changed},
                                       {"unit", &Field::unit}};

}  // namespace

const FieldKind kTimeKind = {.name = "time",
                             .holds = FieldKind::Holds::times,
                             .usual_dtype = DType::int64,
                             .takes_default = true,
                             .options = kTimeOptions,
                             .validate = validate_time,
                             .convert = convert_times,
                             .explain = explain_time};

}  // namespace rowcast
