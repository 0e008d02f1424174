#include "decode/errors/report.h"

#include "base/text.h"

namespace rowcast {
namespace {

constexpr size_t kExamples = 10;

}  // namespace

void add_error(ErrorReport& report, BadRecord record) {
  ++report.count;
  ++report.causes[record.cause];
  if (report.examples.size() < kExamples) report.examples.push_back(std::move(record));
}

void merge_errors(ErrorReport& report, const ErrorReport& later) {
  report.count += later.count;
  report.empty_rows += later.empty_rows;
  report.cut_rows += later.cut_rows;
  report.unlabelled += later.unlabelled;
  for (const auto& [cause, count] : later.causes) report.causes[cause] += count;
  for (const BadRecord& example : later.examples) {
    if (report.examples.size() < kExamples) report.examples.push_back(example);
  }
}

std::string summarize(const ErrorReport& report, OnError on_error) {
  std::string summary;
  const auto add = [&](const auto&... parts) {
    summary += concat(summary.empty() ? "" : "; ", parts...);
  };
  if (report.empty_rows != 0)
    add("dropped ", counted(report.empty_rows, "row"),
        " of delimiters only (skip_blank=False keeps them)");
  if (report.cut_rows != 0)
    add("cut ", counted(report.cut_rows, "row"), " from groups that are longer than group_length");
  if (report.unlabelled != 0)
    add("found ", counted(report.unlabelled, "conversation"),
        " with no label, where the assistant has no turn or length= cuts it off");
  if (report.count == 0) return summary;
  add(on_error == OnError::mask ? "masked " : "skipped ", counted(report.count, "bad record"));
  return report.examples.empty() ? summary
                                 : concat(summary, "; the first: ", report.examples[0].message);
}

}  // namespace rowcast
