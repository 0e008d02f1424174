#include "detect/columns.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "detect/dialect.h"

namespace rowcast {
namespace {

template <class Test>
bool all_rows(const Sample& sample, size_t first, Test test) {
  for (size_t row = first; row < sample.size(); ++row) {
    if (!test(row)) return false;
  }
  return first < sample.size();
}

// Some writers end each row with a delimiter.
void add_trailing_column(std::vector<std::string>& names, const Sample& sample, size_t first) {
  if (!all_rows(sample, first, [&](size_t row) {
        return sample.width(row) == names.size() + 1 && sample.cells(row).back().empty();
      }))
    return;
  names.emplace_back();
  names = names_from_header(names);
}

// R's write.table starts each row with the row's name, and gives that column no header cell.
bool has_row_names(const Sample& sample, size_t header) {
  const auto is_quoted = [&](size_t row) {
    return sample.records.text[row].starts_with(sample.syntax.quote);
  };
  if (!is_quoted(header) && (sample.width(header) < 2 || sample.size() < header + 3)) return false;
  std::set<std::string_view> seen;
  return all_rows(sample, header + 1, [&](size_t row) {
    if (sample.width(row) != sample.width(header) + 1) return false;
    const std::string_view name = sample.cells(row)[0];
    return (is_quoted(row) || kind_of_cell(name) != CellKind::value) && !name.ends_with('\\') &&
           seen.insert(name).second;
  });
}

std::vector<std::string> read_header(Detected& found, const Sample& sample, size_t row) {
  if (sample.width(row) == 0)
    throw std::invalid_argument(
        "the header has a quote that is not closed properly; fix it, or set quote=\"\"; JSON Lines "
        "has no header");
  std::vector<std::string> names = sample.names(row);
  if (row + 1 == sample.size() || sample.syntax.uneven) return names;
  const size_t usual = sample.width(row + 1);
  const std::vector<std::string_view> cells = sample.cells(row);
  if (usual + 1 == names.size() && usual != 0 && cells.back().empty()) names.pop_back();
  // NumPy's savetxt starts its header with "# ".
  if (usual + 1 == names.size() && usual != 0 && cells[0] == "#") names.erase(names.begin());
  add_trailing_column(names, sample, row + 1);
  if (names.size() + 1 == usual && has_row_names(sample, row)) {
    names.emplace(names.begin());
    if (!is_space(sample.syntax.delimiter)) {
      found.doubts.push_back(
          {Doubt::header, sample.records.lines[row],
           "the header is a cell short, so the first column was taken for row names; if it is not, "
           "set header=False, skip_rows= and names="});
    }
    return names_from_header(names);
  }
  const Sample::Vote most = sample.usual_width(1);
  const size_t below = sample.size() - row - 1;
  const bool is_outvoted = most.rows >= 2 && (most.rows == below ||
                                              (most.width > names.size() && 2 * most.rows > below));
  if (is_outvoted && most.width != names.size() &&
      sample.records.text[most.first_row].find('\\') == std::string_view::npos) {
    throw std::invalid_argument(concat(shown(sample.records.text[row]), " has ",
                                       counted(names.size(), "cell"),
                                       " and the rows below it have ", most.width,
                                       "; if it is not their header, set skip_rows= or comment=; "
                                       "otherwise check delimiter=, or set uneven=True"));
  }
  return names;
}

// The dialect's names replace the header's only if there are as many, and none is in the header.
void apply_header(RecordShape& shape, const Dialect& dialect) {
  if (dialect.names && dialect.names->size() == shape.names.size() && dialect.unites != true) {
    NameIndex header(shape.names);
    const auto written = [&](const std::string& name) { return header.find(name).has_value(); };
    if (std::ranges::none_of(*dialect.names, written)) shape.names = *dialect.names;
  }
  if (dialect.width && *dialect.width != shape.names.size()) {
    throw std::invalid_argument(concat("the header has ", counted(shape.names.size(), "column"),
                                       ", but width is ", *dialect.width));
  }
}

size_t width_of_rows(const Sample& sample, size_t row, const SchemaData& schema) {
  const size_t least = least_width(schema);
  if (sample.syntax.uneven) {
    size_t widest = least;
    for (; row < sample.size(); ++row) widest = std::max(widest, sample.width(row));
    return widest;
  }
  // If most records disagree with the first one's width, the first is the bad one.
  const Sample::Vote usual = sample.usual_width(is_inferring(schema) ? 1 : least);
  const size_t first = sample.width(row);
  if (first == 0 && usual.rows == 0) return least;
  const bool outvoted = 2 * usual.rows > sample.size() - row || first < least;
  return std::max<size_t>(outvoted && usual.rows != 0 ? usual.width : first, 1);
}

}  // namespace

void find_columns(Detected& found, const Sample& sample, const TableStart& start,
                  const SchemaData& schema) {
  const Dialect& dialect = schema.dialect;
  RecordShape& shape = found.shape;
  if (start.header && !is_tensorflow(schema.grammar)) {
    shape.names = read_header(found, sample, start.row);
    apply_header(shape, dialect);
  } else if (dialect.names) {
    shape.names = *dialect.names;
    if (!is_tensorflow(schema.grammar) && !dialect.width)
      add_trailing_column(shape.names, sample, start.row);
  }
  const size_t width = !shape.names.empty() ? shape.names.size()
                       : dialect.width      ? *dialect.width
                                            : width_of_rows(sample, start.row, schema);
  require_columns_within_limit(width);
  shape.width = static_cast<uint32_t>(width);
  if (shape.names.empty() && (is_inferring(schema) || !column_names_used(schema).empty())) {
    for (size_t i = 0; i < shape.width; ++i) shape.names.push_back(default_name(i));
  }
}

}  // namespace rowcast
