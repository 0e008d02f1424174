// Schema::without: the same fields, for lines that lack some columns.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "schema/binding.h"

namespace rowcast {
namespace {

[[noreturn]] void refuse_shared(const Field& dropped, const Field& other) {
  throw std::invalid_argument(concat("field ", shown(other.name), " needs a column of ",
                                     shown(dropped.name), ", so lines cannot lack it"));
}

// Names need no renumbering, whichever header they bind to later.
void drop_named(SchemaData& schema, const Field& dropped) {
  const auto listed = listed_columns(dropped.columns);
  // A field may list a column twice.
  const std::set<Column> gone(listed.begin(), listed.end());
  for (const Field& field : schema.fields) {
    const auto kept = listed_columns(field.columns);
    if (&field != &dropped && std::ranges::find_first_of(kept, gone) != kept.end()) {
      refuse_shared(dropped, field);
    }
  }
  // The width does not count the file column, which comes from the path.
  const auto is_in_text = [&](const Column& column) {
    return schema.dialect.file_column != std::get<std::string>(column);
  };
  if (schema.dialect.width)
    *schema.dialect.width -= static_cast<uint32_t>(std::ranges::count_if(gone, is_in_text));
}

// Returns the remaining width.
uint32_t drop_and_renumber(SchemaData& schema, size_t dropped) {
  const RecordShape shape = shape_of_lines(schema);
  const std::vector<ColumnNumbers> bound = bind_columns(schema, shape.width, shape.names, true);
  std::vector<int64_t> moved(shape.width);
  for (const uint32_t position : bound[dropped]) {
    if (position != kOutside) moved[position] = -1;
  }
  std::vector<std::string> names;
  uint32_t width = 0;
  for (uint32_t position = 0; position < shape.width; ++position) {
    if (moved[position] < 0) continue;
    moved[position] = width++;
    if (!shape.names.empty()) names.push_back(shape.names[position]);
  }
  for (size_t i = 0; i < bound.size(); ++i) {
    if (i == dropped) continue;
    Field& field = schema.fields[i];
    std::vector<Column> columns;
    for (const uint32_t position : bound[i]) {
      if (position == kOutside) {
        columns.push_back(listed_columns(field.columns)[columns.size()]);
        continue;
      }
      if (moved[position] < 0) refuse_shared(schema.fields[dropped], field);
      columns.emplace_back(moved[position]);
    }
    if (is_all_named(field)) continue;
    if (!std::ranges::all_of(bound[i],
                             [&](uint32_t at) { return at == kOutside || moved[at] == at; }))
      schema.dropped.emplace(schema.fields[dropped].name, shape.width);
    if (std::holds_alternative<Column>(field.columns)) {
      field.columns = columns[0];
    } else {
      field.columns = std::move(columns);
    }
  }
  if (schema.dialect.names) schema.dialect.names = std::move(names);
  if (schema.dialect.width) schema.dialect.width = width;
  return width;
}

}  // namespace

Schema Schema::without(std::string_view name) const {
  SchemaData schema = *data_;
  const size_t dropped = find_field(schema, name);
  std::optional<uint32_t> width;
  // If the format has a fixed set of columns, names= must list the ones that remain.
  if (traits_of(schema.dialect.format).has_own_columns)
    schema.dialect.names = shape_of_lines(schema).names;
  if (!schema.dialect.names && std::ranges::all_of(schema.fields, is_all_named)) {
    drop_named(schema, schema.fields[dropped]);
  } else if (const bool is_of_path = schema.dialect.partitions == true && !schema.dialect.names &&
                                     is_all_named(schema.fields[dropped]);
             !is_of_path) {
    width = drop_and_renumber(schema, dropped);
  }
  schema.fields.erase(schema.fields.begin() + static_cast<ptrdiff_t>(dropped));
  schema.tables.erase(schema.tables.begin() + static_cast<ptrdiff_t>(dropped));
  std::erase(schema.untyped, dropped);
  for (size_t& field : schema.untyped) field -= field > dropped ? 1 : 0;
  // The remaining fields may no longer imply the width, if unused columns follow them.
  if (width && !schema.dialect.names && *width > least_width(schema)) schema.dialect.width = width;
  return SchemaData::make(std::move(schema));
}

}  // namespace rowcast
