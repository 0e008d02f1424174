// How libsvm is told from a table.
#include <set>

#include "base/text.h"
#include "detect/dialect.h"
#include "detect/layout.h"
#include "detect/sample.h"
#include "format/libsvm/line.h"

namespace rowcast {
namespace {

using Lines = std::span<const std::string_view>;

bool is_numeric(std::string_view text) {
  return text.find_first_not_of("0123456789+-.,eE ") == std::string_view::npos;
}

bool is_like_libsvm(std::string_view line) {
  const auto [label, weight, query, features, fields, comment] = LibsvmLine(line, true).cells;
  std::string_view pair =
      features.value_or("0:0").substr(0, features.value_or("").find_first_of(" \t"));
  const auto take_index = [&] {
    // A negative index is an error later, and does not suggest a table.
    pair.remove_prefix(pair.starts_with('-') ? 1 : 0);
    const size_t colon = pair.find_first_not_of("0123456789");
    if (colon == 0 || colon == std::string_view::npos || pair[colon] != ':') return false;
    pair.remove_prefix(colon + 1);
    return true;
  };
  return is_numeric(label.value_or("")) && is_numeric(weight.value_or("")) && take_index() &&
         (fields ? take_index() && is_numeric(pair) : pair.find(':') == std::string_view::npos);
}

// Whether the pairs look like times of day, such as "9:05 17:30:15".
bool are_times(std::string_view pairs) {
  for (size_t at = 0, end = 0; at < pairs.size(); at = end + 1) {
    end = std::min(pairs.find_first_of(" \t", at), pairs.size());
    std::string_view time = pairs.substr(at, end - at);
    time.remove_prefix(time.starts_with('-') ? 1 : 0);
    if (const size_t last = time.rfind(':'); last != time.find(':')) {
      if (time.substr(last + 1, time.find_first_of(".,+-", last) - last - 1).size() != 2)
        return false;
      time = time.substr(0, last);
    } else if (time.size() > 5) {
      return false;
    }
    if (time.size() < 4 || time[time.size() - 3] != ':' || !is_digit(time[time.size() - 2]))
      return false;
  }
  return true;
}

// Extreme classification's files start with the numbers of their rows, features and labels.
bool starts_with_counts(const Head& head, Lines lines) {
  const auto is_bare = [](std::string_view line) {
    line = strip_spaces(line);
    return line.find_first_not_of("0123456789 ") == std::string_view::npos &&
           line.find(' ') != std::string_view::npos;
  };
  return !head.schema.dialect.skip_rows && lines.size() > 1 && is_bare(lines[0]) &&
         std::ranges::count(strip_spaces(lines[0]), ' ') <= 2 &&
         std::ranges::none_of(lines.subspan(1), is_bare) &&
         std::ranges::any_of(
             lines, [](std::string_view line) { return line.find(':') != std::string_view::npos; });
}

bool is_libsvm(const Sample& sample, Head& head) {
  const Lines lines =
      Lines(sample.records.text).subspan(starts_with_counts(head, sample.records.text) ? 1 : 0);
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
  // Lines that all have the same one to three tabs are a table.
  if (tabs.size() > 1 || *tabs.begin() == 0 || *tabs.begin() > 3) return true;
  if (has_spaces) {
    head.found.doubts.push_back(
        {Doubt::one_column, sample.records.lines[0],
         concat("read ", shown(lines[0]),
                R"( as a table with tabs; set format="libsvm" or format="csv" to settle it)")});
  }
  return false;
}

// Whether the lines may be pairs with no label: each first index is below the second, and the first
// indices do not look like class labels.
bool may_lack_labels(Lines lines) {
  std::set<std::string_view> labels;
  return std::ranges::all_of(lines,
                             [&](std::string_view text) {
                               const LibsvmLine line(text, true);
                               labels.insert(line["label"].value_or(""));
                               return line.may_lack_label();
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
                   head);
}

void lay_out_libsvm(Head& head) {
  head.text();
  head.found.framing = head.framing_of_lines(Format::libsvm, "#");
  head.found.shape = kLibsvmFormat.shape_of_lines(head.schema);
  head.found.shape.syntax = head.found.framing.syntax;
  const Sample sample(head.text(), head.found.framing, head.line);
  Lines lines = sample.records.text;
  if (starts_with_counts(head, lines)) {
    head.found.skip_rows = sample.records.lines[0];
    head.found.doubts.push_back(
        {Doubt::title, sample.records.lines[0],
         concat("passed over ", shown(lines[0]), " as a line of counts; set skip_rows=",
                head.found.skip_rows, " if it is one, or skip_rows=0 if not")});
    head.reader.skip_lines(head.found.skip_rows + 1 - head.line);
    lines = lines.subspan(1);
  }
  const auto has_triples = [](std::string_view line) {
    return LibsvmLine(line, true)["fields"].has_value();
  };
  const auto has_pairs = [&](std::string_view line) {
    return LibsvmLine(line, true)["features"] && !has_triples(line);
  };
  const ptrdiff_t lead =
      std::ranges::count_if(lines, has_triples) - std::ranges::count_if(lines, has_pairs);
  head.found.shape.syntax.has_triples =
      lead > 0 || (lead == 0 && !lines.empty() && has_triples(lines[0]));

  // With no schema, the surveyor checks for lines that lack a label instead.
  head.found.shape.syntax.lacks_weights =
      !is_inferring(head.schema) && !head.schema.dialect.names &&
      std::ranges::count(column_names_used(head.schema), "weight") == 0 &&
      std::ranges::any_of(lines,
                          [](std::string_view line) { return !LibsvmLine(line, true)["weight"]; });
  if (head.schema.dialect.format || lines.empty() || !may_lack_labels(lines)) return;
  head.found.doubts.push_back(
      {Doubt::header, sample.records.lines[0],
       concat(
           "read the start of ", shown(sample.records.text[0]),
           R"( as label:weight; set format="libsvm" if it is, and names=["features"] too if lines have no label)")});
}

}  // namespace rowcast
