// JSON Lines against nlohmann's parser, and libsvm against the C library's.
#include <regex.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/text.h"
#include "checks.h"
#include "infer/table.h"
#include "reader/epochs.h"
#include "rowcast/decode.h"

namespace rowcast::testing {
namespace {

using Json = nlohmann::json;

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1)
    lines.push_back(text.substr(at, (end = std::min(text.find('\n', at), text.size())) - at));
  return lines;
}

// Every target gives the same rows, and can say what is wrong with the others.
Batch decode_everywhere(const Schema& schema, std::span<const std::string_view> lines) {
  std::set<std::string> results;
  Batch batch;
  on_every_target([&] {
    ErrorReport errors;
    batch = Decoder(schema, OnError::mask).decode(lines, &errors);
    results.insert(dump(batch) + (errors.examples.empty() ? "" : errors.examples[0].message));
  });
  expect(results.size() == 1, "the targets differ");
  return batch;
}

// With no schema, the size of a block changes nothing but what the sample shows first.
void check_inference(std::string_view text, std::optional<Format> format) {
  const auto rows = [&](size_t block) {
    Remarks remarks;
    const FileSetOptions options{
        .on_error = OnError::mask, .threads = 1, .sizes = tiny_sizes(block)};
    return outcome([&] {
      return concat('=', read_table({memory_input(std::string(text))}, nullptr,
                                    {{.format = format}}, options, remarks)
                             .length);
    });
  };
  const auto [small, large] = std::pair(rows(7), rows(4096));
  // Of a document's several faults, the sample may meet any first.
  const bool are_refused = !small.starts_with('=') && !large.starts_with('=');
  expect(small == large || are_refused,
         concat("inference depends on the blocks: ", small, " or ", large), text);
}

// The C library's, which sanitizers do not slow down.
class Pattern {
 public:
  explicit Pattern(const char* pattern) { regcomp(&compiled_, pattern, REG_EXTENDED | REG_NOSUB); }
  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  [[nodiscard]] bool is_in(std::string_view text) const {
    return regexec(&compiled_, std::string(text).c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

// Where the two differ on purpose: Python's words, lone surrogates, overflow, NUL and a BOM.
bool is_disputed(std::string_view line) {
  static const Pattern kDisputed(R"(NaN|Infinity|\\u[dD]|[eE][-+]?[0-9]{3}|[0-9]{200})");
  return line.find('\0') != std::string_view::npos || line.starts_with('\xEF') ||
         kDisputed.is_in(line);
}

struct OraclePairs {
  std::vector<int32_t> indices;
  std::vector<double> values;
};

// Nothing if the line is not written in the plainest way.
std::optional<OraclePairs> oracle_pairs(std::string_view line) {
  static const Pattern kLabel("^[-+]?[0-9]{1,4}$");
  static const Pattern kPair(R"(^([0-9]{1,9}):(-?[0-9]{1,30}(\.[0-9]{0,30})?(e-?[0-9][0-9]?)?)$)");
  if (line.find_first_of(std::string_view("\r\v\f\0", 4)) != std::string_view::npos)
    return std::nullopt;
  std::istringstream words{std::string(line.substr(0, line.find('#')))};
  std::string word;
  if (!(words >> word) || !kLabel.is_in(word)) return std::nullopt;
  OraclePairs pairs;
  while (words >> word) {
    if (!kPair.is_in(word)) return std::nullopt;
    pairs.indices.push_back(std::stoi(word));
    pairs.values.push_back(std::stod(word.substr(word.find(':') + 1)));
  }
  return pairs;
}

}  // namespace

void check_jsonl(std::string_view input) {
  static const Schema kUnwanted = Schema::from_json(
      R"({"version": 1, "format": "jsonl", "fields": [{"name": "x", "type": "text", "columns": "a key that no fuzzer will find"}]})");
  static const Schema kWanted = Schema::from_json(R"({"version": 1, "format": "jsonl", "fields": [
      {"name": "a", "type": "text", "columns": "a"},
      {"name": "b", "type": "number", "columns": "b", "dtype": "float64", "default": 7, "list": {"separator": null}},
      {"name": "c", "type": "hash", "columns": ["c.a", "c.b"], "buckets": 9, "list": {"separator": "|"}},
      {"name": "e", "type": "json", "columns": "e[].a", "list": {"separator": null, "length": 2}, "outer_lists": [{"separator": ";"}]},
      {"name": "g", "type": "number", "columns": "g", "dtype": "float64", "default": 7, "list": {"separator": null}, "outer_lists": [{"separator": null}]},
      {"name": "f", "type": "text", "columns": "e[1].b"},
      {"name": "d", "type": "hash", "columns": "d", "buckets": 9, "list": {"separator": " ", "pairs": {"width": 9}}}]})");
  const std::vector<std::string_view> lines = lines_of(input);
  const Batch checked = decode_everywhere(kUnwanted, lines);
  const Batch taken = decode_everywhere(kWanted, lines);
  for (size_t row = 0; row < lines.size(); ++row) {
    if (is_disputed(lines[row])) continue;
    const Json json = Json::parse(lines[row], nullptr, false);
    const bool is_deep =
        std::ranges::count(lines[row], '[') + std::ranges::count(lines[row], '{') > 256;
    expect(is_deep || checked.values<bool>("valid")[row] == json.is_object(), "validity differs",
           lines[row]);
    if (!taken.values<bool>("valid")[row]) continue;
    expect(json.is_object(), "a bad line was read", lines[row]);
    if (json.contains("a") && json["a"].is_string())
      expect(taken.values<std::string_view>("a")[row] == json["a"].get<std::string>(),
             "a string differs", lines[row]);
    const Json items = json.value("b", Json());
    const int64_t* splits = taken.arrays[1].row_splits.get() + row;
    expect(splits[1] - splits[0] == static_cast<int64_t>(items.size()), "a list's length differs",
           lines[row]);
    for (size_t i = 0; i < items.size(); ++i)
      expect(!items[i].is_number() ||
                 taken.values<double>("b")[splits[0] + i] == items[i].get<double>(),
             "an item differs", lines[row]);
    const Array& nested = taken.arrays[taken.index_of("g")];
    const Json lists = json.value("g", Json());
    const int64_t* outer = nested.row_splits.get() + row;
    expect(outer[1] - outer[0] == static_cast<int64_t>(lists.size()), "lists differ", lines[row]);
    for (size_t i = 0; i < lists.size(); ++i) {
      const int64_t* inner = nested.inner_splits[0].get() + outer[0] + i;
      expect(inner[1] - inner[0] == static_cast<int64_t>(lists[i].size()), "an inner list differs",
             lines[row]);
      for (size_t at = 0; at < lists[i].size(); ++at)
        expect(!lists[i][at].is_number() ||
                   taken.values<double>("g")[inner[0] + at] == lists[i][at].get<double>(),
               "an inner item differs", lines[row]);
    }
  }
  check_inference(input, input.size() % 2 == 0 ? std::optional(Format::jsonl) : std::nullopt);
}

void check_json(std::string_view input) {
  const size_t block = 1 + take_byte(input) % 100;
  // The key in front keeps the text from being taken for a compressed file.
  const std::string text = concat(R"({"before": [{"a": "]"}], "rows": [)", input);
  static const Schema kRaw =
      Schema::from_json(R"({"version": 1, "format": "json", "records": "rows",
      "fields": [{"name": "x", "type": "json", "columns": "x"}]})");
  const auto values = [&](const std::shared_ptr<Input>& file, std::optional<Shard> shard) {
    return outcome([&] {
      Epochs epochs(Planner({file}, kRaw, {.batch_size = 256, .shard = shard, .threads = 1},
                            {.sizes = tiny_sizes(block)}));
      std::string all = "=";
      for (const auto pass = epochs.begin(); const auto batch = epochs.next(*pass);) {
        for (size_t row = 0; row < batch->rows; ++row)
          all += concat(batch->columns[0].texts()[row], ',');
      }
      return all;
    });
  };
  std::set<std::string> results;
  on_every_target([&] {
    for (const std::string& result :
         {values(memory_input(text), {}), values(memory_input(text), Shard()),
          values(pipe_input(text, block), {})})
      results.insert(result.starts_with('=') ? result : "");
  });
  expect(results.size() == 1, "the ways of reading differ", text);
  check_inference(input, input.size() % 2 == 0 ? std::optional(Format::json) : std::nullopt);

  size_t repeats = 0;
  const auto count_repeats = [&](int depth, Json::parse_event_t event, Json& key) {
    if (event == Json::parse_event_t::key && depth == 1 && key == "rows") ++repeats;
    return true;
  };
  if (is_disputed(text) || std::ranges::count(text, '[') + std::ranges::count(text, '{') > 250)
    return;
  const Json json = Json::parse(text, count_repeats, false);
  const std::string& result = *results.begin();
  if (json.is_discarded()) return expect(result.empty(), "a broken document was read", text);
  const auto is_plain = [](const Json& row) { return row.is_object(); };
  if (repeats != 1 || !std::ranges::all_of(json["rows"], is_plain)) return;
  // A wanted key that is repeated makes a bad record.
  const std::string refusal = result.empty() ? values(memory_input(text), {}) : "";
  if (refusal.find("repeated") != std::string::npos) return;
  expect(refusal.empty(), refusal, text);
  std::string_view rest = std::string_view(result).substr(1);
  for (const Json& row : json["rows"]) {
    size_t size = 0;
    while (row.contains("x") && size != std::string_view::npos &&
           Json::parse(rest.substr(0, size), nullptr, false).is_discarded())
      size = rest.find(',', size + 1);
    expect(size < rest.size() && rest[size] == ',' &&
               (size == 0 || Json::parse(rest.substr(0, size)) == row["x"]),
           "a record differs", text);
    rest.remove_prefix(size + 1);
  }
  expect(rest.empty(), "there are too many records", text);
}

void check_libsvm(std::string_view input) {
  constexpr uint32_t kWidth = 12;
  const auto schema = [](std::optional<uint32_t> width) {
    const ListOptions pairs{.separator = ' ',
                            .pairs = PairOptions{.dtype = DType::float64, .width = width}};
    return Schema(
        {{.name = "x", .columns = Column("features"), .dtype = DType::int32, .list = pairs},
         {.name = "y", .columns = Column("label"), .list = ListOptions{.has_separator = false}},
         {.name = "rest", .columns = std::vector<Column>{"weight", "qid"}, .default_value = 1.0}},
        {.format = Format::libsvm});
  };
  const std::vector<std::string_view> lines = lines_of(input);
  const Batch sparse = decode_everywhere(schema(std::nullopt), lines);
  const Batch dense = decode_everywhere(schema(kWidth), lines);
  for (size_t row = 0; row < lines.size(); ++row) {
    const std::optional<OraclePairs> expected = oracle_pairs(lines[row]);
    if (!expected) continue;
    const int64_t* splits = sparse.arrays[0].row_splits.get() + row;
    const auto* indices = static_cast<const int32_t*>(sparse.arrays[0].indices.get());
    expect(sparse.values<bool>("valid")[row] &&
               std::ranges::equal(expected->indices,
                                  std::span(indices + splits[0], indices + splits[1])) &&
               std::ranges::equal(expected->values, sparse.values<double>("x").subspan(
                                                        splits[0], splits[1] - splits[0])),
           "the pairs differ", lines[row]);
    const std::set<int32_t> distinct(expected->indices.begin(), expected->indices.end());
    const bool fits = distinct.size() == expected->indices.size() &&
                      distinct.lower_bound(kWidth) == distinct.end();
    std::vector<double> spread(kWidth);
    for (size_t i = 0; fits && i < distinct.size(); ++i)
      spread[expected->indices[i]] = expected->values[i];
    expect(dense.values<bool>("valid")[row] == fits &&
               std::ranges::equal(spread, dense.values<double>("x").subspan(row * kWidth, kWidth)),
           "the dense row differs", lines[row]);
  }
  check_inference(input, input.size() % 2 == 0 ? std::optional(Format::libsvm) : std::nullopt);
}

}  // namespace rowcast::testing
