// How libsvm is told from a table.
#include <set>

#include "base/text.h"
#include "detect/layout.h"
#include "detect/sample.h"
#include "format/libsvm/line.h"

namespace rowcast {
namespace {

using Lines = std::span<const std::string_view>;

bool is_numeric(std::string_view text) {
  return text.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
}

bool is_like_libsvm(std::string_view line) {
  const auto [label, weight, query, features] = LibsvmLine(line, true).cells;
  const std::string_view pair =
      features.value_or("0:0").substr(0, features.value_or("").find_first_of(" \t"));
  const size_t colon = pair.find_first_not_of("0123456789");
  return is_numeric(label.value_or("")) && is_numeric(weight.value_or("")) && colon != 0 &&
         colon != std::string_view::npos && pair[colon] == ':' &&
         pair.find(':', colon + 1) == std::string_view::npos;
}

// Such as "9:05 17:30".
bool are_times(std::string_view pairs) {
  for (size_t at = 0, end = 0; at < pairs.size(); at = end + 1) {
    end = std::min(pairs.find_first_of(" \t", at), pairs.size());
    if (end - at < 4 || end - at > 5 || pairs[end - 3] != ':' || !is_digit(pairs[end - 2]))
      return false;
  }
  return true;
}

bool is_libsvm(const Sample& sample, std::vector<Notice>& doubts) {
  const Lines lines = sample.records.text;
  size_t alike = 0;
  bool has_spaces = false;
  bool has_only_times = true;
  std::set<ptrdiff_t> tabs;
  for (const std::string_view line : lines) {
    if (!is_like_libsvm(line)) continue;
    ++alike;
    tabs.insert(std::ranges::count(line, '\t'));
    const std::string_view pairs = LibsvmLine(line, true).cells[3].value_or("");
    has_spaces |= pairs.find(' ') != std::string_view::npos;
    has_only_times &= are_times(pairs);
  }
  if (2 * alike <= lines.size() || has_only_times ||
      (!is_like_libsvm(lines[0]) && lines[0].find(':') == std::string_view::npos))
    return false;
  // A few tabs in each line make a table.
  if (tabs.size() > 1 || *tabs.begin() == 0 || *tabs.begin() > 3) return true;
  if (has_spaces) {
    doubts.push_back(
        {Doubt::one_column, sample.records.lines[0],
         concat("read ", shown(lines[0]),
                R"( as a table with tabs; set format="libsvm" or format="csv" to settle it)")});
  }
  return false;
}

// Pairs with no label in front have a first index that varies, and is below the second.
bool may_lack_labels(Lines lines) {
  std::set<std::string_view> labels;
  return std::ranges::all_of(lines,
                             [&](std::string_view line) {
                               const auto [label, weight, query, features] =
                                   LibsvmLine(line, true).cells;
                               const std::string_view next =
                                   features.value_or("").substr(0, features.value_or("").find(':'));
                               labels.insert(label.value_or(""));
                               return weight && !query &&
                                      (!features || std::pair(label->size(), *label) <
                                                        std::pair(next.size(), next));
                             }) &&
         labels != std::set<std::string_view>{"0", "1"} && !labels.contains("-1");
}

}  // namespace

bool recognise_libsvm(Head& head) {
  const auto is_its_own = [](std::string_view name) {
    return std::ranges::count(kLibsvmColumns, name) != 0;
  };
  if (!head.may_have_keys() || head.text().find(':') == std::string_view::npos ||
      !std::ranges::all_of(column_names_used(head.schema), is_its_own))
    return false;
  return is_libsvm(Sample(head.text(), head.framing_of_lines(Format::libsvm, "#"), head.line),
                   head.found.doubts);
}

void lay_out_libsvm(Head& head) {
  head.text();
  head.found.framing = head.framing_of_lines(Format::libsvm, "#");
  head.found.shape = kLibsvmFormat.shape_of_lines(head.schema);
  head.found.shape.syntax = head.found.framing.syntax;
  if (head.schema.dialect.format) return;
  const Sample sample(head.text(), head.found.framing, head.line);
  if (!may_lack_labels(sample.records.text)) return;
  head.found.doubts.push_back(
      {Doubt::header, sample.records.lines[0],
       concat(
           "read the start of ", shown(sample.records.text[0]),
           R"( as label:weight; set format="libsvm" if it is, and names=["features"] too if lines have no label)")});
}

}  // namespace rowcast
