// The checks of a dialect that need no data.
#include <algorithm>
#include <unordered_set>

#include "base/encoding.h"
#include "schema/require.h"
#include "schema/schema_data.h"

namespace rowcast {
namespace {

void validate_long_delimiter(std::string_view delimiter) {
  require(delimiter.size() >= 2 && delimiter.size() <= kLongestDelimiter,
          "delimiter must have from 1 to ", kLongestDelimiter, " bytes");
  const size_t slash = delimiter.find('\\');
  const bool is_pattern =
      (slash < delimiter.size() - 1 &&
       std::string_view("stx|").find(delimiter[slash + 1]) != std::string_view::npos) ||
      delimiter.ends_with(" +") || delimiter.ends_with("]+");
  require(!is_pattern || delimiter == kSpaces, "delimiter ", shown(delimiter),
          " looks like a pattern, and the only one is \\s+; give the characters themselves");
}

}  // namespace

std::optional<std::string> delimiter_of(const Dialect& dialect) {
  return dialect.delimiter ? std::string(1, *dialect.delimiter) : dialect.long_delimiter;
}

void set_delimiter(Dialect& dialect, std::string_view delimiter) {
  dialect.delimiter = delimiter.size() == 1 ? std::optional(delimiter[0]) : std::nullopt;
  dialect.long_delimiter =
      delimiter.size() != 1 ? std::optional<std::string>(delimiter) : std::nullopt;
}

std::string_view option_of_csv(const Dialect& dialect) {
  const std::initializer_list<std::pair<std::string_view, bool>> options = {
      {"delimiter", delimiter_of(dialect).has_value()},
      {"quote", dialect.quote.has_value()},
      {"header", dialect.header.value_or(false)},
      {"width", dialect.width && dialect.format != Format::json},
      {"trim", dialect.trim.value_or(false)},
      {"decimal", dialect.decimal.value_or('.') != '.'},
      {"escape", dialect.escape.has_value()},
      {"uneven", dialect.uneven.value_or(false)}};
  const auto* const set =
      std::ranges::find_if(options, [](const auto& option) { return option.second; });
  return set == options.end() ? "" : set->first;
}

void validate(const Dialect& dialect, Grammar grammar) {
  const FormatTraits& format = traits_of(dialect.format);
  require(!format.has_keys || (option_of_csv(dialect).empty() && !is_tensorflow(grammar)),
          option_of_csv(dialect), "= is for CSV, and format is \"", format.name,
          "\"; leave it out, or set it to None");
  require(!dialect.records || (dialect.format.value_or(Format::json) == Format::json &&
                               option_of_csv(dialect).empty()),
          R"(records= is for format="json", which takes none of CSV's options)");
  const std::string delimiter = delimiter_of(dialect).value_or(",");
  const std::string quote = dialect.quote.value_or("\"");
  require(quote.size() <= 1, "quote must be one byte, or \"\" for no quoting");
  if (!is_tensorflow(grammar)) {
    require(delimiter.find_first_of("\r\n") == std::string::npos,
            "delimiter cannot hold a line end");
    require(quote.empty() || (!is_space(quote[0]) && is_ascii(quote)),
            "quote must be an ASCII character other than white space");
    require(quote.empty() || delimiter_of(dialect).value_or("").find(quote) == std::string::npos,
            "delimiter and quote must differ");
  }
  if (dialect.long_delimiter) validate_long_delimiter(*dialect.long_delimiter);
  require(!dialect.delimiter || !dialect.long_delimiter,
          "set delimiter or long_delimiter, not both");
  require(!is_tensorflow(grammar) || !(dialect.long_delimiter || dialect.escape || dialect.uneven),
          "TensorFlow's grammars have no long delimiter, escape or uneven");
  if (const std::optional<char> escape = dialect.escape) {
    require(*escape > ' ' && *escape < 0x7F &&
                (delimiter == kSpaces || delimiter.find(*escape) == std::string::npos),
            "escape must be a visible ASCII character that is not in the delimiter");
  }
  const char decimal = dialect.decimal.value_or('.');
  require(decimal == '.' || decimal == ',', "decimal must be \".\" or \",\"");
  require(dialect.comment.value_or("").find_first_of("\r\n") == std::string::npos,
          "comment cannot hold a line end");
  require(dialect.width.value_or(1) >= 1 && dialect.width.value_or(1) <= kMostColumns,
          "width must be from 1 to the limit of 1,000,000 columns");
  if (dialect.names) {
    const size_t count = dialect.names->size();
    require(count >= 1 && count <= kMostColumns,
            "names must list from 1 to the limit of 1,000,000 columns");
    require(dialect.width.value_or(count) == count, "width differs from the ", count, " names");
    std::unordered_set<std::string_view> seen(count);
    for (const std::string& name : *dialect.names) {
      if (!seen.insert(name).second) throw std::invalid_argument("names repeats " + shown(name));
    }
  }
  require(dialect.file_column != "", "file_column must be a name, such as \"path\"");
  if (dialect.encoding) kind_of_encoding(*dialect.encoding);
}

}  // namespace rowcast
