#include "format/libsvm/line.h"

#include <algorithm>

#include "base/text.h"
#include "decode/errors/explain.h"
#include "decode/tile.h"
#include "schema/require.h"

namespace rowcast {
namespace {

constexpr std::string_view kQuery = "qid:";

std::string_view first_token(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, is_space)};
}

bool find_cells_of_line(Tile& tile, size_t row) {
  const Plan& plan = *tile.plan;
  const std::vector<std::string>& names = plan.shape.names;
  char* const text = tile.text();
  const auto [begin, end] = std::pair(tile.row_start(row), tile.row_ends[row]);
  const std::string_view record(text + begin, end - begin);
  if (record.find('\t') != std::string_view::npos)
    std::replace(text + begin, text + end, '\t', ' ');
  const bool has_label = std::ranges::count(names, kLibsvmColumns[0]) != 0;
  const LibsvmLine line(record, has_label);
  const auto& [label, weight, query, features] = line.cells;
  const auto fail = [&](const char* at, std::string_view expected) {
    tile.found.fault = {static_cast<uint32_t>(at - text), "broken pair", std::string(expected)};
    return false;
  };
  if (weight && (label->empty() || weight->empty())) return fail(label->data(), "label:weight");
  if (query && query->empty()) return fail(query->data() - kQuery.size(), "a number after qid:");
  if (!has_label && features && first_token(*features).find(':') == std::string_view::npos)
    return fail(features->data(), "index:value, since the schema is for lines with no label");
  if (weight && !plan.schema->dialect.names && plan.is_read[0] == 0 && plan.is_read[1] == 0) {
    return fail(
        label->data(),
        R"(a label; set names=["features"] if lines have none, or names=["label", "features"] if this is label:weight)");
  }
  for (size_t column = 0; column < names.size(); ++column) {
    const auto& cell = line[names[column]];
    if (!cell) continue;
    if (plan.is_read[column] == 0 && plan.schema->unsampled == Unsampled::columns) {
      tile.found.met_unsampled = true;
      if (plan.schema->is_final)
        return fail(cell->data(),
                    concat("no ", names[column], ", as in the sample (list it in columns=)"));
    }
    tile.found.cells.set(row * tile.width + column, text, *cell);
  }
  return true;
}

void find_libsvm_cells(Tile& tile, std::span<uint8_t> bad_rows) {
  tile.list_cells();
  tile.blank(0, tile.found.all.count);
  for (size_t row = 0; row < tile.rows(); ++row)
    bad_rows[row] |= find_cells_of_line(tile, row) ? 0 : 1;
}

RecordShape shape_of_libsvm(const SchemaData& schema) {
  RecordShape shape =
      shape_with_names(schema, Format::libsvm, {kLibsvmColumns.begin(), kLibsvmColumns.end()});
  for (const std::string& name : shape.names)
    require(std::ranges::count(kLibsvmColumns, name) != 0,
            "the columns of libsvm are label, weight, qid and features, not ", shown(name));
  return shape;
}

void prepare_libsvm(Plan& plan) {
  require_flat_cells(plan, [&](uint32_t column) { return plan.shape.names[column] == "label"; });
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

const FormatTraits kLibsvmFormat = {.name = "libsvm",
                                    .has_own_columns = true,
                                    .recognise = recognise_libsvm,
                                    .lay_out = lay_out_libsvm,
                                    .shape_of_lines = shape_of_libsvm,
                                    .prepare = prepare_libsvm,
                                    .find_cells = find_libsvm_cells,
                                    .explain = explain_with_keys,
                                    .make_surveyor = make_libsvm_surveyor};

}  // namespace rowcast
