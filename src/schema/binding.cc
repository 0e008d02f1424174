#include "schema/binding.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

#include "base/encoding.h"
#include "base/text.h"

namespace rowcast {
namespace {

ColumnNumbers slice_positions(const Slice& slice, int64_t width) {
  const bool forward = slice.step > 0;
  const int64_t low = forward ? 0 : -1;
  const int64_t high = forward ? width : width - 1;
  const auto bound = [&](std::optional<int64_t> given, int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + width : *given, low, high) : otherwise;
  };
  const int64_t stop = bound(slice.stop, forward ? high : low);
  ColumnNumbers positions;
  for (int64_t at = bound(slice.start, forward ? low : high); forward ? at < stop : at > stop;
       at += slice.step) {
    positions.push_back(static_cast<uint32_t>(at));
  }
  return positions;
}

// Whether the columns' positions depend on where the record ends.
bool counts_from_end(const Columns& columns) {
  if (const auto* slice = std::get_if<Slice>(&columns)) {
    const bool open = slice->step > 0 ? !slice->stop : !slice->start;
    return open || slice->start.value_or(0) < 0 || slice->stop.value_or(0) < 0;
  }
  return std::ranges::any_of(listed_columns(columns), [](const Column& column) {
    const auto* position = std::get_if<int64_t>(&column);
    return position != nullptr && *position < 0;
  });
}

uint32_t least_width(const Columns& columns) {
  int64_t width = 1;
  if (const auto* slice = std::get_if<Slice>(&columns)) {
    if (counts_from_end(columns)) return 1;
    for (const uint32_t at : slice_positions(*slice, kMostColumns)) {
      width = std::max<int64_t>(width, at + 1);
    }
  }
  for (const Column& column : listed_columns(columns)) {
    if (const auto* at = std::get_if<int64_t>(&column)) {
      width = std::max(width, *at < 0 ? -*at : *at + 1);
    }
  }
  return static_cast<uint32_t>(width);
}

std::string advice_for_absent(const Field& field) {
  return concat("; for text that lacks this field, use schema.without(", shown(field.name), ')');
}

void check_width(const Field& field, uint32_t width) {
  if (const uint32_t needed = least_width(field.columns); needed > width) {
    refuse(field, concat("it needs ", needed, " columns, but a record has ", width,
                         "; check delimiter=", advice_for_absent(field)));
  }
}

}  // namespace

void refuse(const Field& field, const std::string& problem) {
  throw std::invalid_argument(concat("field ", shown(field.name), ": ", problem));
}

std::string Syntax::written_delimiter() const {
  return spaced ? std::string(kSpaces) : separator.empty() ? std::string(1, delimiter) : separator;
}

void Syntax::set_delimiter(std::string_view written) {
  spaced = written == kSpaces;
  delimiter = spaced ? ' ' : written[0];
  separator = spaced || written.size() == 1 ? "" : written;
}

Syntax syntax_of(const Dialect& dialect) {
  const std::string quote = dialect.quote.value_or("\"");
  Syntax syntax{.quote = quote.empty() ? '"' : quote[0],
                .quoting = !quote.empty(),
                .trim = dialect.trim.value_or(false),
                .decimal = dialect.decimal.value_or('.'),
                .uneven = dialect.uneven.value_or(false)};
  syntax.format = dialect.format.value_or(Format::csv);
  // Formats with keys do not use CSV's quoting or delimiter.
  const bool has_keys = traits_of(syntax.format).has_keys;
  syntax.quoting &= !has_keys;
  syntax.set_delimiter(has_keys ? kSpaces : delimiter_of(dialect).value_or(","));
  // Spark's escape="\"" means doubled quotes, which are always read.
  if (!syntax.quoting || dialect.escape != syntax.quote) syntax.escape = dialect.escape;
  if (dialect.encoding && kind_of_encoding(*dialect.encoding) == EncodingKind::by_record) {
    syntax.encoding = *dialect.encoding;
  }
  return syntax;
}

RecordShape shape_with_names(const SchemaData& schema, Format format,
                             std::vector<std::string> names) {
  names = schema.dialect.names.value_or(names);
  return {syntax_of({.encoding = schema.dialect.encoding, .format = format}),
          static_cast<uint32_t>(names.size()), std::move(names)};
}

RecordShape shape_by_position(const SchemaData& schema) {
  const Dialect& dialect = schema.dialect;
  RecordShape shape{.syntax = syntax_of(dialect)};
  if (dialect.names) {
    shape.names = *dialect.names;
    shape.width = static_cast<uint32_t>(shape.names.size());
    return shape;
  }
  if (const auto used = column_names_used(schema); !used.empty()) {
    throw std::invalid_argument(concat("lines have no header to find column ", shown(used[0]),
                                       " in; set names= or format=, or use schema.resolve(files)"));
  }
  for (const Field& field : schema.fields) {
    if (!dialect.width && counts_from_end(field.columns)) {
      refuse(field,
             "its columns depend on where a line ends; set width=, or use schema.resolve(files)");
    }
  }
  shape.width = dialect.width ? *dialect.width : least_width(schema);
  return shape;
}

NameIndex::NameIndex(std::span<const std::string> names) : names_(names), exact_(names.size()) {
  for (uint32_t i = 0; i < names.size(); ++i) exact_.emplace(names[i], i);
}

std::optional<uint32_t> NameIndex::find(std::string_view name) {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  if (loose_.empty()) {
    for (uint32_t i = 0; i < names_.size(); ++i) {
      const auto [entry, added] = loose_.emplace(lowercase(strip_spaces(names_[i])), i);
      if (!added) entry->second.reset();
    }
  }
  const auto found = loose_.find(lowercase(strip_spaces(name)));
  return found == loose_.end() ? std::nullopt : found->second;
}

std::string some_names(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min<size_t>(names.size(), 8))) {
    list += concat(list.empty() ? "" : ", ", shown(name));
  }
  return names.size() > 8 ? concat(list, " and ", names.size() - 8, " more") : list;
}

std::string default_name(size_t position) { return concat("column_", position); }

std::vector<std::string> names_from_header(std::span<const std::string> cells) {
  std::unordered_set<std::string> taken;
  for (const std::string& cell : cells) taken.emplace(strip_spaces(cell));
  std::unordered_map<std::string, size_t> repeats;
  std::vector<std::string> names;
  for (const std::string& cell : cells) {
    const bool blank = strip_spaces(cell).empty();
    const std::string stem = blank ? default_name(names.size()) : std::string(strip_spaces(cell));
    std::string name = stem;
    // A generated name must not collide with one that is in the header.
    if (blank || !repeats.emplace(stem, 0).second) {
      while (!taken.insert(name).second) name = concat(stem, '_', ++repeats[blank ? "" : stem]);
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::span<const Column> listed_columns(const Columns& columns) {
  if (const auto* one = std::get_if<Column>(&columns)) return {one, 1};
  if (const auto* several = std::get_if<std::vector<Column>>(&columns)) return *several;
  return {};
}

bool is_all_named(const Field& field) {
  const auto listed = listed_columns(field.columns);
  return !listed.empty() && std::ranges::all_of(listed, [](const Column& column) {
    return std::holds_alternative<std::string>(column);
  });
}

std::optional<uint32_t> find_path_column(const SchemaData& schema, const Column& column) {
  const auto* name = std::get_if<std::string>(&column);
  if (name == nullptr) return std::nullopt;
  const auto found = std::ranges::find(schema.path_columns, *name);
  if (found == schema.path_columns.end()) return std::nullopt;
  return static_cast<uint32_t>(found - schema.path_columns.begin());
}

std::vector<std::string_view> column_names_used(const SchemaData& schema, bool with_path_columns) {
  std::vector<std::string_view> names;
  for (const Field& field : schema.fields) {
    for (const Column& column : listed_columns(field.columns)) {
      const auto* name = std::get_if<std::string>(&column);
      if (name != nullptr && (with_path_columns || !find_path_column(schema, column)))
        names.emplace_back(*name);
    }
  }
  return names;
}

uint32_t least_width(const SchemaData& schema) {
  uint32_t width = 1;
  for (const Field& field : schema.fields) width = std::max(width, least_width(field.columns));
  return width;
}

std::vector<ColumnNumbers> bind_columns(const SchemaData& schema, uint32_t width,
                                        std::span<const std::string> names, bool before_files) {
  const Dialect& dialect = schema.dialect;
  const auto may_be_outside = [&](const Column& column) {
    return dialect.unites == true || find_path_column(schema, column) ||
           (before_files &&
            (dialect.partitions == true || dialect.file_column == std::get<std::string>(column)));
  };
  NameIndex index(names);
  std::vector<ColumnNumbers> bound;
  size_t total = 0;
  for (const Field& field : schema.fields) {
    check_width(field, width);
    ColumnNumbers& positions = bound.emplace_back();
    if (const auto* slice = std::get_if<Slice>(&field.columns)) {
      positions = slice_positions(*slice, width);
      if (positions.empty()) refuse(field, concat("its slice takes none of ", width, " columns"));
    }
    for (const Column& column : listed_columns(field.columns)) {
      if (const auto* at = std::get_if<int64_t>(&column)) {
        positions.push_back(static_cast<uint32_t>(*at < 0 ? *at + width : *at));
      } else if (const auto found = index.find(std::get<std::string>(column))) {
        positions.push_back(*found);
      } else if (may_be_outside(column)) {
        positions.push_back(kOutside);
      } else {
        const bool is_text = std::ranges::all_of(names, is_utf8);
        refuse(field, concat("no one column is named ", shown(std::get<std::string>(column)),
                             "; the columns are ", some_names(names),
                             is_text ? "" : "; they are not UTF-8, so set encoding= to the file's",
                             before_files ? "; if it is a folder's key, set partitions=True"
                                          : "; if only some files have it, set union=True",
                             advice_for_absent(field)));
      }
    }
    if (field.buckets.size() > 1 && field.buckets.size() != positions.size()) {
      refuse(field, concat("it has ", field.buckets.size(), " bucket counts for ",
                           counted(positions.size(), "column")));
    }
    for (const size_t given : {field.defaults.size(), field.vocabularies.size()}) {
      if (given != 0 && given != positions.size())
        refuse(field, concat("it has ", given, " defaults or vocabularies for ",
                             counted(positions.size(), "column")));
    }
    total += positions.size();
    if (total > kMostColumns) refuse(field, "the schema is over the limit of 1,000,000 columns");
  }
  return bound;
}

void check_columns_exist(const SchemaData& schema) {
  // JSON rows that are arrays get their width from the files, as CSV does.
  if (schema.dialect.format == Format::json && !schema.dialect.names && !schema.dialect.width)
    return;
  if (schema.dialect.names || traits_of(schema.dialect.format).has_keys ||
      column_names_used(schema).empty()) {
    const RecordShape shape = shape_of_lines(schema);
    bind_columns(schema, shape.width, shape.names, true);
    return;
  }
  for (const Field& field : schema.fields) check_width(field, schema.dialect.width.value_or(0));
}

}  // namespace rowcast
