// JSON documents: one array, an array inside an object, or values that are not one to a line.
#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "decode/errors/advice.h"
#include "detect/dialect.h"
#include "format/json/json.h"
#include "format/json/paths.h"
#include "format/json/scanner.h"
#include "format/json/walker.h"
#include "schema/require.h"

namespace rowcast {
namespace {

using Stop = JsonWalker::Stop;

// Detection reads up to this much of the first value to tell whether a file is a document.
constexpr size_t kGlance = size_t{1} << 20;

std::string dotted(std::span<const std::string> keys) {
  std::string path;
  for (const std::string& key : keys) path += concat(&key == keys.data() ? "" : ".", key);
  return path;
}

// The offset in `pending` of the first non-space byte from `at` on. Reads more as needed.
size_t find_nonspace(HeadReader& reader, size_t at, bool waits = true) {
  while (true) {
    const std::string_view text = reader.pending();
    if (at < text.size()) at = JsonScanner::skip_space(text.begin() + at) - text.begin();
    if (at < text.size() || text.size() >= kLongestRecord || !reader.read_more(waits)) return at;
  }
}

char next_nonspace(HeadReader& reader, size_t at, bool waits = true) {
  at = find_nonspace(reader, at, waits);
  return at < reader.pending().size() ? reader.pending()[at] : '\0';
}

// The paths of the arrays in an outer object that could hold the records.
struct Candidates {
  void add(const JsonWalker& walker, std::string_view value) {
    if (value[0] != '[' || paths.size() == 8) return;
    paths.push_back(dotted(walker.keys));
    const char first = *JsonScanner::skip_space(value.begin() + 1);
    if (first == '{' || first == '[' || first == '\0') of_rows.push_back(paths.back());
  }

  [[nodiscard]] std::string advice() const {
    std::string text;
    for (const std::string& path : of_rows.empty() ? paths : of_rows)
      text += concat(text.empty() ? "" : " or ", "records=", shown(path));
    return text;
  }

  std::vector<std::string> paths;
  std::vector<std::string> of_rows;  ///< Those whose items are objects or arrays.
};

// Describes a file's first value, reading up to about `most` bytes of it.
struct FirstValue {
  FirstValue(Head& head, size_t most) : opener(next_nonspace(head.reader, 0)) {
    if (opener != '[' && opener != '{') return;
    HeadReader& reader = head.reader;
    const size_t start = find_nonspace(reader, 0);
    const std::vector<std::string_view> names = column_names_used(head.schema);
    JsonWalker walker(0);
    size_t at = start;
    for (Stop stop = Stop::at_member; stop != Stop::after_all && !is_broken;) {
      std::string_view text = reader.pending().substr(at);
      stop = walker.walk(text, false);
      at = reader.pending().size() - text.size();
      is_broken = stop == Stop::at_fault;
      has_ended = stop == Stop::after_all;
      if (stop == Stop::at_member) look_at_member(walker.keys, names);
      if (stop == Stop::at_member) candidates.add(walker, text);
      is_long = stop == Stop::needs_text && at >= most;
      if (is_long || (stop == Stop::needs_text && !reader.read_more())) break;
    }
    has_several_lines = walker.line != 0;
    if (!has_ended) return;
    const size_t next = find_nonspace(reader, at, false);
    is_alone = next == reader.pending().size() && reader.ended();
    follower = next < reader.pending().size() ? reader.pending()[next] : is_alone ? '\0' : opener;
    ends_line =
        reader.pending().substr(at, next - at).find_first_of("\r\n") != std::string_view::npos;
  }

  void look_at_member(std::span<const std::string> keys, std::span<const std::string_view> names) {
    const auto is_count = [](const std::string& key) {
      return !key.empty() && std::ranges::all_of(key, is_digit);
    };
    if (keys.size() == 2 && !is_by_index) is_by_index = is_count(keys[0]) || is_count(keys[1]);
    const auto is_in = [&](std::string_view name) {
      return name.starts_with(keys[0]) &&
             (name.size() == keys[0].size() || name[keys[0].size()] == '.' ||
              name[keys[0].size()] == '[');
    };
    has_wanted_key = has_wanted_key || (keys.size() == 1 && std::ranges::any_of(names, is_in));
  }

  char opener;
  char follower = '\0';  ///< The first non-space byte after the value.
  bool is_broken = false;
  bool is_long = false;
  bool has_ended = false;
  bool has_several_lines = false;
  bool ends_line = false;
  bool is_alone = false;
  bool has_wanted_key = false;
  std::optional<bool> is_by_index;  ///< Keyed by row number, as pandas writes by default.
  Candidates candidates;
};

// A file that is one object is one row, which is seldom what was meant.
void doubt_one_object(Head& head, const FirstValue& first) {
  const std::string advice = first.candidates.advice();
  require(!first.is_long || advice.empty(),
          "the file starts with an object of over 64 MiB, the limit for one record; if its records "
          "are inside it, set ",
          advice);
  if (!first.is_alone || first.opener != '{' || head.schema.dialect.records) return;
  if (!is_inferring(head.schema)) {
    require(first.has_wanted_key || first.candidates.of_rows.empty(),
            "the file is one object, which has none of the schema's keys; if its records are "
            "inside it, set ",
            advice);
  } else if (!first.candidates.of_rows.empty()) {
    head.found.doubts.push_back(
        {Doubt::records, head.line,
         concat("the file is one object, and is read as one row; set ", advice,
                R"( if its records are inside it, or records="" if not)")});
  } else if (first.is_by_index.value_or(false)) {
    head.found.doubts.push_back(
        {Doubt::records, head.line,
         R"(the file is one object, and is read as one row; if pandas wrote it, write it with to_json(orient="records"), and if not, set records="")"});
  }
}

// Whether the records are the items of the first value, rather than the top-level values.
bool is_one_array(const Head& head, const FirstValue& first) {
  if (first.opener != '[') return false;
  const bool holds_objects =
      starts_json_array(head.reader.pending()) && json_name_of(head) != JsonName::lines;
  return holds_objects || first.follower != '[' || !first.ends_line;
}

bool recognise_json(Head& head) {
  if (head.schema.dialect.records) return true;
  const JsonName name = json_name_of(head);
  if (name == JsonName::none && !head.may_have_keys()) return false;
  const FirstValue first(head, name == JsonName::document && next_nonspace(head.reader, 0) == '{'
                                   ? kLongestRecord
                                   : kGlance);
  if (first.opener == '[') {
    if (!is_one_array(head, first)) return first.has_several_lines;
    if (name == JsonName::lines && first.is_broken && !first.has_several_lines) return false;
    return name != JsonName::none || starts_json_array(head.reader.pending()) ||
           (!first.is_broken && first.follower == '\0');
  }
  if (first.opener != '{' || (!head.may_have_keys() && name != JsonName::document)) return false;
  const std::string_view start = strip_spaces(head.reader.pending());
  const bool shares_line = name == JsonName::document && first.follower == '{' && !first.ends_line;
  if (start.starts_with("{\n") || start.starts_with("{\r") || shares_line ||
      (first.has_several_lines && (first.has_ended || first.is_long)))
    return head.may_have_keys() || head.schema.dialect.names;
  if (name == JsonName::document && head.may_have_keys()) doubt_one_object(head, first);
  return false;
}

void skip_bytes(HeadReader& reader, size_t bytes) {
  const auto [offset, line] = reader.position();
  reader.skip_to(
      {offset + bytes, line + std::ranges::count(reader.pending().substr(0, bytes), '\n')});
}

// Moves to the array at `path`, keeping none of the text before it. Returns its keys.
std::vector<std::string> find_records(Head& head, const std::string& path) {
  HeadReader& reader = head.reader;
  JsonWalker walker(reader.position().line);
  Candidates candidates;
  require(next_nonspace(reader, 0) == '{',
          "records= is a path inside an object, and the file starts with none; leave it out");
  for (Stop stop = Stop::at_member; stop != Stop::after_all;) {
    std::string_view text = reader.pending();
    stop = walker.walk(text, reader.ended());
    if (stop == Stop::at_fault) throw walker.error(head.name, text);
    reader.skip_to({reader.position().offset + reader.pending().size() - text.size(), walker.line});
    if (stop == Stop::needs_text) reader.read_more();
    if (stop != Stop::at_member || text[0] != '[') continue;
    if (dotted(walker.keys) == path) return walker.keys;
    candidates.add(walker, text);
  }
  throw std::invalid_argument(
      concat("the document has no array at records=", shown(path),
             path.find('[') != std::string::npos ? ", which may not go through an array" : "",
             candidates.paths.empty() ? ", nor any other" : "; set " + candidates.advice()));
}

// Frames the first records. It reads on until it has one, or the file has none.
Sample sample_of(Head& head) {
  HeadReader& reader = head.reader;
  while (true) {
    Records records;
    uint64_t line = reader.position().line;
    frame(reader.pending(), reader.ended() && !head.found.framing.array_path, head.found.framing,
          line, records, {.records = 64});
    if (records.size() != 0 || records.ends_document || !reader.read_more())
      return {std::move(records), head.found.framing.syntax};
  }
}

void lay_out_json(Head& head) {
  const Dialect& dialect = head.schema.dialect;
  Framing& framing = head.found.framing = head.framing_of_lines(Format::json, "");
  require(framing.syntax.encoding.empty() || !hides_in_characters(framing.syntax.encoding, '\\'),
          "a JSON document cannot be read in ", framing.syntax.encoding,
          ", whose characters may hold brackets; convert it to UTF-8");
  if (dialect.records && !dialect.records->empty()) {
    if (next_nonspace(head.reader, 0) != '\0')
      framing.array_path = find_records(head, *dialect.records);
  } else {
    const FirstValue first(head, next_nonspace(head.reader, 0) == '{' ? kLongestRecord : kGlance);
    doubt_one_object(head, first);
    if (is_one_array(head, first)) framing.array_path.emplace();
  }
  if (framing.array_path) skip_bytes(head.reader, find_nonspace(head.reader, 0) + 1);
  skip_bytes(head.reader, find_nonspace(head.reader, 0));
  const Sample sample = sample_of(head);
  // With no record, there is nothing to infer from, but the rest is still checked.
  if (sample.size() != 0 || !head.schema.fields.empty() ||
      !(head.reader.pending().empty() || head.reader.pending()[0] == ']'))
    shape_json(head, sample);
}

}  // namespace

constexpr FormatTraits kJsonFormat = {
    .name = "json",
    .recognise = recognise_json,
    .lay_out = lay_out_json,
    .frame = frame_json,
    .check_ending = check_json_ending,
    .may_hide_records = [](std::string_view record) { return !is_valid_json(record); },
    .shape_of_lines = [](const SchemaData& schema) { return shape_of_json(schema, Format::json); },
    .prepare = JsonPaths::prepare,
    .find_cells = find_json_cells,
    .explain = explain_with_keys,
    .make_surveyor = make_json_surveyor};

}  // namespace rowcast
