#include "decode/convert/digit_run.h"

#include <algorithm>

#include "decode/convert/number_converter.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/split.h"

namespace rowcast {

std::optional<RecordRemainder> convert_digit_run(std::string_view record, const Group& group,
                                                 const Plan& plan, const Kernels& kernels,
                                                 char* out, MemoryHints hints) {
  const Syntax& syntax = plan.shape.syntax;
  const DType dtype = group.field->dtype;
  const size_t size = size_of(dtype);
  const Run run = group.runs[0];
  // The cells before the run are skipped one by one, which pays only if they are few.
  if (run.first > run.count / 16) return std::nullopt;
  size_t at = 0;
  for (uint32_t column = 0; column < run.first; ++column) {
    const RawCell cell = scan_cell(record, at, syntax, plan.grammar());
    if (cell.fault != QuoteFault::none || cell.next > record.size()) return std::nullopt;
    at = cell.next;
  }
  const std::string_view head = record.substr(0, at);

  bool had_missing = false;
  size_t allowance = 2 + run.count / 48;
  for (size_t done = 0; at <= record.size() && allowance-- != 0;) {
    const size_t possible = std::min<size_t>(run.count - done, (record.size() - at) / 2);
    const size_t digits =
        kernels.delimited_digits(record.data() + at, possible, syntax.delimiter, dtype,
                                 out + done * size, {hints.upcoming + at, hints.past_cache});
    done += digits;
    at += 2 * digits;
    if (done == run.count) return RecordRemainder{head, record.substr(at - 2), had_missing};

    const RawCell cell = scan_cell(record, at, syntax, plan.grammar());
    if (cell.fault != QuoteFault::none || cell.escaped) break;
    const ParsedNumber parsed =
        parse_cell(record.substr(cell.begin, cell.end - cell.begin), group, plan);
    if (parsed.fault != NumberFault::none) break;
    had_missing |= parsed.bits == group.fill;
    copy_element(out + done * size, &parsed.bits, size);
    if (++done == run.count) return RecordRemainder{head, record.substr(at), had_missing};
    at = cell.next;
  }
  return std::nullopt;
}

}  // namespace rowcast
