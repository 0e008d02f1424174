#include "decode/formats/libsvm_line.h"

#include <algorithm>

#include "base/text.h"
#include "decode/formats/found_cells.h"

namespace rowcast {
namespace {

constexpr std::string_view kQuery = "qid:";

std::string_view first_token(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, is_space)};
}

}  // namespace

LibsvmLine::LibsvmLine(std::string_view line, bool has_label) {
  auto& [label, weight, query, features] = cells;
  std::string_view rest = strip_spaces(line.substr(0, line.find('#')));
  std::string_view token = first_token(rest);
  const size_t colon = token.find(':');
  const bool is_pair =
      colon != std::string_view::npos && (is_space(line[0]) || token.starts_with(kQuery));
  if (has_label && !is_pair && !token.empty()) {
    label = token.substr(0, colon);
    if (colon != std::string_view::npos) weight = token.substr(colon + 1);
    rest = strip_spaces(rest.substr(token.size()));
  }
  if (rest.starts_with(kQuery)) {
    token = first_token(rest);
    query = token.substr(kQuery.size());
    rest = strip_spaces(rest.substr(token.size()));
  }
  if (!rest.empty()) features = rest;
}

bool find_libsvm_cells(const RecordSearch& search) {
  const auto& [plan, kernels, text, begin, end, first_cell, found] = search;
  const std::vector<std::string>& names = plan.shape.names;
  const std::string_view record(text + begin, end - begin);
  if (record.find('\t') != std::string_view::npos)
    std::replace(text + begin, text + end, '\t', ' ');
  const bool has_label = std::ranges::count(names, kLibsvmColumns[0]) != 0;
  const LibsvmLine line(record, has_label);
  const auto& [label, weight, query, features] = line.cells;
  const auto fail = [&search](const char* at, std::string_view expected) {
    search.found.fault = {static_cast<uint32_t>(at - search.text), "broken pair",
                          std::string(expected)};
    return false;
  };
  if (weight && (label->empty() || weight->empty())) return fail(label->data(), "label:weight");
  if (query && query->empty()) return fail(query->data() - kQuery.size(), "a number after qid:");
  if (!has_label && features && first_token(*features).find(':') == std::string_view::npos)
    return fail(features->data(), "index:value, since the schema is for lines with no label");
  if (weight && !plan.schema->dialect.names && plan.nestings[0] == 0 && plan.nestings[1] == 0) {
    return fail(
        label->data(),
        R"(a label; set names=["features"] if lines have none, or names=["label", "features"] if this is label:weight)");
  }
  for (size_t column = 0; column < names.size(); ++column) {
    const auto& cell =
        line.cells.at(std::ranges::find(kLibsvmColumns, names[column]) - kLibsvmColumns.begin());
    if (!cell) continue;
    found.cells.set(first_cell + column, text, *cell);
    found.met_unsampled |=
        plan.nestings[column] == 0 && plan.schema->unsampled == Unsampled::kinds_and_columns;
  }
  return true;
}

}  // namespace rowcast
