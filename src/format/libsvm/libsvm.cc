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

// Splits libffm's `field:index:value` items. The indices and values are listed like a JSON object's
// keys and values, and the fields like an array.
class Triples {
 public:
  explicit Triples(Tile& tile) : tile_(tile) {}

  /// Returns the first item that is broken, or null.
  const char* split(std::string_view all, Nested& pairs, Nested& fields) {
    const char* const text = tile_.text();
    const auto [begin, end] = std::pair(static_cast<uint32_t>(all.begin() - text),
                                        static_cast<uint32_t>(all.end() - text));
    uint32_t* const colons = room_for(tile_.offsets, 2 * (all.size() + kPadding));
    uint32_t* const spaces = colons + all.size() + kPadding;
    const size_t count = find(begin, end, ':', colons) / 2;
    const size_t gaps = find(begin, end, ' ', spaces);
    spaces[gaps] = end;
    ItemList& both = tile_.found.items[0];
    ItemList& own = tile_.found.items[1];
    both.make_room(2 * count + 2);
    own.make_room(count + 1);
    pairs = {kObject, both.count, static_cast<uint32_t>(2 * count), 0};
    fields = {kArray, own.count, static_cast<uint32_t>(count), 1};
    uint32_t* const before = &both.cells.before[both.count];
    uint32_t* const after = &both.cells.end[both.count];
    uint32_t* const field_before = &own.cells.before[own.count];
    uint32_t* const field_after = &own.cells.end[own.count];
    size_t item = 0;
    for (uint32_t gap = 0, last = begin - 1; gap <= gaps; last = spaces[gap++]) {
      if (spaces[gap] == last + 1) continue;
      const uint32_t first = colons[2 * item];
      const uint32_t second = colons[2 * item + 1];
      // A third colon would be the next item's first, or be left in the value.
      if (item == count || first <= last + 1 || second <= first + 1 || spaces[gap] <= second + 1)
        return text + last + 1;
      std::tie(field_before[item], field_after[item]) = std::pair(last, first);
      std::tie(before[2 * item], after[2 * item]) = std::pair(first, second);
      std::tie(before[2 * item + 1], after[2 * item + 1]) = std::pair(second, spaces[gap]);
      ++item;
    }
    if (item != count) return text + field_before[item - 1] + 1;
    both.count += pairs.count;
    own.count += fields.count;
    return nullptr;
  }

 private:
  size_t find(uint32_t begin, uint32_t end, char byte, uint32_t* found) {
    if (tile_.kernels != nullptr)
      return tile_.kernels->find_byte(tile_.text(), begin, end, byte, found, found);
    size_t count = 0;
    for (uint32_t at = begin; at < end; ++at) {
      if (tile_.text()[at] == byte) found[count++] = at;
    }
    return count;
  }

  Tile& tile_;
};

size_t column_of(const Plan& plan, std::string_view name) {
  return std::ranges::find(plan.shape.names, name) - plan.shape.names.begin();
}

bool is_read(const Plan& plan, std::string_view name) {
  const size_t column = column_of(plan, name);
  return column < plan.shape.width && plan.is_read[column] != 0;
}

// Whether to split libffm's triples. If not, the features are text, or `field:index` is one key.
bool takes_triples(const Plan& plan) {
  const auto numbers_pairs = [](const Field& field) {
    return pairs_of(field) != nullptr && holds_numbers(field);
  };
  return is_read(plan, "fields") ||
         (plan.shape.syntax.has_triples && std::ranges::any_of(plan.schema->fields, numbers_pairs));
}

// Returns the first item that is broken, or null.
const char* find_triples(Tile& tile, size_t row, std::string_view features) {
  FoundCells& found = tile.found;
  if (found.nested.empty()) {
    found.nested.assign(found.all.count, {});
    found.items.resize(2);
    for (ItemList& list : found.items) std::tie(list.count, list.has_lists) = std::pair(0, false);
  }
  std::array<Nested, 2> made;
  if (const char* broken = Triples(tile).split(features, made[0], made[1])) return broken;
  for (const size_t i : {0, 1}) {
    const size_t column = column_of(*tile.plan, kLibsvmColumns.at(3 + i));
    if (column < tile.width) found.nested[row * tile.width + column] = made.at(i);
  }
  return nullptr;
}

bool find_cells_of_line(Tile& tile, size_t row) {
  const Plan& plan = *tile.plan;
  const std::vector<std::string>& names = plan.shape.names;
  char* const text = tile.text();
  const auto [begin, end] = std::pair(tile.row_start(row), tile.row_ends[row]);
  const std::string_view record(text + begin, end - begin);
  if (record.find('\t') != std::string_view::npos)
    std::replace(text + begin, text + begin + std::min(record.find('#'), record.size()), '\t', ' ');
  const bool has_label = std::ranges::count(names, kLibsvmColumns[0]) != 0;
  const LibsvmLine line(record, has_label);
  const auto& [label, weight, query, features, fields, comment] = line.cells;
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
  if (weight && plan.shape.syntax.lacks_weights && line.may_lack_label()) {
    return fail(
        label->data(),
        R"(a label, as in the first lines; set format="libsvm" and names=["label", "weight", "qid", "features"] if this is label:weight)");
  }
  if (fields && takes_triples(plan)) {
    if (const char* broken = find_triples(tile, row, *fields))
      return fail(broken, "field:index:value");
  } else if (features && is_read(plan, "fields")) {
    return fail(features->data(), "field:index:value");
  }
  for (size_t column = 0; column < names.size(); ++column) {
    const auto& cell = line[names[column]];
    if (!cell) continue;
    if (plan.is_read[column] == 0 && plan.schema->unsampled == Unsampled::columns &&
        names[column] != "comment") {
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
  const std::vector<std::string_view> used = column_names_used(schema);
  std::vector<std::string> names;
  for (const std::string_view name : kLibsvmColumns) {
    if (names.size() < kUsualLibsvmColumns || std::ranges::count(used, name) != 0)
      names.emplace_back(name);
  }
  RecordShape shape = shape_with_names(schema, Format::libsvm, std::move(names));
  for (const std::string& name : shape.names)
    require(std::ranges::count(kLibsvmColumns, name) != 0,
            "the columns of libsvm are label, weight, qid, features, fields and comment, not ",
            shown(name));
  return shape;
}

void require_qid(std::string_view column, std::string_view head) {
  require(column != "qid" || head.empty() || head.find("qid:") != std::string_view::npos,
          "none of the first lines has a qid, so all would be one query; write qid:NUMBER after "
          "each label");
}

void prepare_libsvm(Plan& plan) {
  require_flat_cells(plan, [&](uint32_t column) {
    return column != kOutside &&
           (plan.shape.names[column] == "label" || plan.shape.names[column] == "fields");
  });
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = plan.schema->fields[i];
    if (plan.positions[i][0] != kOutside && plan.shape.names[plan.positions[i][0]] == "fields" &&
        (lists_of(field).size() != 1 || pairs_of(field) != nullptr))
      refuse(field, "libffm's fields are a List");
  }
}

}  // namespace

LibsvmLine::LibsvmLine(std::string_view line, bool has_label) {
  auto& [label, weight, query, features, fields, comment] = cells;
  const size_t hash = line.find('#');
  if (hash != std::string_view::npos) comment = strip_spaces(line.substr(hash + 1));
  std::string_view rest = strip_spaces(line.substr(0, hash));
  std::string_view token = first_token(rest);
  // Several labels may have a space after each comma.
  while (token.ends_with(',')) {
    const std::string_view next = first_token(strip_spaces(rest.substr(token.size())));
    if (next.empty() || next.find(':') != std::string_view::npos) break;
    token = {token.begin(), next.end()};
  }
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
  if (std::ranges::count(first_token(rest), ':') == 2) fields = rest;
}

bool LibsvmLine::may_lack_label() const {
  const auto& [label, weight, query, features, fields, comment] = cells;
  if (!weight || query || !std::ranges::all_of(*label, is_digit)) return false;
  // Indices ascend, so a first pair's index would be below the next one.
  const std::string_view next = features.value_or("").substr(0, features.value_or("").find(':'));
  return !features || std::pair(label->size(), *label) < std::pair(next.size(), next);
}

Notice no_label_notice(uint64_t line, std::string_view record) {
  return {
      Doubt::header, line,
      concat(
          "read the start of ", shown(record),
          " as label:weight, though other lines have no weight; "
          R"(if it lacks its label, add it, and if not, set format="libsvm" and names=["label", "weight", "qid", "features"])")};
}

constexpr FormatTraits kLibsvmFormat = {.name = "libsvm",
                                        .has_own_columns = true,
                                        .has_unsigned_keys = true,
                                        .recognise = recognise_libsvm,
                                        .lay_out = lay_out_libsvm,
                                        .shape_of_lines = shape_of_libsvm,
                                        .prepare = prepare_libsvm,
                                        .find_cells = find_libsvm_cells,
                                        .explain = explain_with_keys,
                                        .require_values = require_qid,
                                        .make_surveyor = make_libsvm_surveyor};

}  // namespace rowcast
