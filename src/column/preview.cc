#include "column/preview.h"

#include <array>
#include <ctime>

#include "base/text.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr size_t kLongestShown = 40;

// Joins the parts with commas until the text is long enough. Later parts are never computed.
template <class Part>
std::string joined(size_t count, Part part) {
  std::string text;
  size_t done = 0;
  for (; done < count && text.size() < kLongestShown; ++done)
    text += concat(done == 0 ? "" : ", ", part(done));
  return done < count ? text + ", …" : text;
}

template <class Part>
std::string members_of(const ColumnData& structure, Part part) {
  const auto member = [&](size_t i) {
    return concat(printable(clip((*structure.names)[i], kLongestShown)), ": ",
                  part(structure.children[i]));
  };
  return concat('{', joined(structure.children.size(), member), '}');
}

std::string time_text(int64_t count, std::string_view arrow_type) {
  const bool is_date = arrow_type == "tdD";
  const int64_t per_second = arrow_type[2] == 'u' ? 1'000'000 : arrow_type[2] == 'm' ? 1000 : 1;
  const int64_t fraction = (count % per_second + per_second) % per_second;
  const std::time_t seconds = is_date ? count * 86'400 : (count - fraction) / per_second;
  std::tm civil{};
  gmtime_r(&seconds, &civil);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), is_date ? "%04Y-%m-%d" : "%04Y-%m-%d %T", &civil);
  return concat(text.data(), fraction != 0 ? '.' + concat(per_second + fraction).substr(1) : "");
}

template <class T>
std::string element_text(T element, const ColumnData& column) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return concat('"', printable(clip(element, kLongestShown)),
                  element.size() > kLongestShown ? "…" : "", '"');
  } else if constexpr (std::is_same_v<T, Float16>) {
    return element_text(static_cast<float>(static_cast<double>(element)), column);
  } else {
    if (column.arrow_type != nullptr)
      return time_text(static_cast<int64_t>(element), column.arrow_type);
    if (column.dtype == DType::boolean) return element != 0 ? "true" : "false";
    return shortest(element);
  }
}

}  // namespace

std::string describe_type(const ColumnData& column) {
  using enum ColumnData::Layout;
  if (column.layout == structure) return members_of(column, describe_type);
  if (column.layout != values)
    return concat(describe_type(column.children[0]), '[',
                  column.layout == list ? "" : concat(column.width), ']');
  if (column.arrow_type == nullptr) return std::string(name_of(column.dtype));
  const std::string_view type = column.arrow_type;
  return type == "tdD" ? "date" : type.ends_with(':') ? "timestamp" : "timestamp UTC";
}

std::string describe_value(const ColumnData& column, size_t row) {
  using enum ColumnData::Layout;
  if (column.is_null(row)) return "null";
  if (column.layout == structure)
    return members_of(column,
                      [&](const ColumnData& member) { return describe_value(member, row); });
  if (column.layout != values) {
    const bool is_list = column.layout == list;
    const size_t first = is_list ? column.offsets()[row] : row * column.width;
    const size_t count = is_list ? column.offsets()[row + 1] - first : column.width;
    return concat(
        '[', joined(count, [&](size_t i) { return describe_value(column.children[0], first + i); }),
        ']');
  }
  std::string text;
  with_elements(column, [&](auto elements) { text = element_text(elements[row], column); });
  return text;
}

}  // namespace rowcast
