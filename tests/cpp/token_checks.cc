// The tokenizer, against std::regex and merges by their definition.
#include <utf8proc.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/text.h"
#include "checks.h"
#include "rowcast/decode.h"

namespace rowcast::testing {
namespace {

using Symbols = std::vector<std::string>;
using MergeList = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kAddedText = "<s>";
constexpr std::string_view kSharedTail = R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

std::string replaced(std::string text, std::string_view old, std::string_view by) {
  for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += by.size())
    text.replace(at, old.size(), by);
  return text;
}

std::string split_pattern(size_t number) {
  const std::string head = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})";
  const std::string upper = R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
  const std::string lower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
  if (number == 1 || number == 2) return concat(head, number == 1 ? "{1,3}" : "", kSharedTail);
  if (number == 3)
    return concat(upper, '*', lower, "+|", upper, '+', lower, R"(*|\p{N})",
                  replaced(std::string(kSharedTail), R"([\r\n]*)", R"([\r\n/]*)"));
  return R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
}

// std::regex knows only ASCII, so each character gets a stand-in: & for a letter with no case, and
// ~ for a mark.
const std::regex& regex_for(size_t number) {
  static std::map<size_t, std::regex> made;
  if (made.contains(number)) return made[number];
  std::string text = split_pattern(number);
  for (const auto& [old, by] :
       MergeList{{"(?i:'s|'t|'re|'ve|'m|'ll|'d)", "'[sStTmMdD]|'[rRvV][eE]|'[lL][lL]"},
                 {R"(\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M})", "A-Z&~"},
                 {R"(\p{Ll}\p{Lm}\p{Lo}\p{M})", "a-z&~"},
                 {R"(\p{L}\p{N})", "A-Za-z&0-9"},
                 {R"(\p{L})", "[A-Za-z&]"},
                 {R"(\p{N})", "[0-9]"}})
    text = replaced(text, old, by);
  return made[number] = std::regex(text);
}

// 0 if it is not assigned.
char stand_in(utf8proc_int32_t code, bool folds_case) {
  if (code < 0x80) return code == '&' || code == '~' || code == 0 ? '#' : static_cast<char>(code);
  if (code == 0x17F && folds_case) return 's';
  const std::string_view category = utf8proc_category_string(code);
  if (category == "Cn") return 0;
  if (category[0] == 'L')
    return category == "Ll" ? 'x' : category[1] == 'u' || category[1] == 't' ? 'X' : '&';
  return category[0] == 'M'                   ? '~'
         : category[0] == 'N'                 ? '0'
         : category[0] == 'Z' || code == 0x85 ? '\t'
                                              : '#';
}

// Nothing if a character is not assigned. Pattern 4 is GPT-2's, with each digit apart.
std::optional<Symbols> words_of(std::string_view text, size_t pattern) {
  std::string classes;
  std::vector<size_t> places = {0};
  while (places.back() < text.size()) {
    utf8proc_int32_t code = 0;
    places.push_back(
        places.back() +
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(&text[places.back()]), -1, &code));
    classes += stand_in(code, pattern == 1 || pattern == 2);
    if (classes.back() == 0) return std::nullopt;
  }
  Symbols words;
  for (size_t at = 0; at < classes.size();) {
    const size_t digit = pattern == 4 ? classes.find_first_of("0123456789", at) : classes.size();
    const size_t end = std::clamp(digit, at + 1, classes.size());
    std::cmatch match;
    std::regex_search(classes.c_str() + at, classes.c_str() + end, match, regex_for(pattern),
                      std::regex_constants::match_continuous);
    const size_t start = places[std::exchange(at, at + match.length())];
    words.emplace_back(text.substr(start, places[at] - start));
  }
  return words;
}

Symbols spelled_bytes(std::string_view text) {
  Symbols symbols;
  for (const uint8_t byte : text) {
    const int code = byte <= ' '                    ? 256 + byte
                     : byte == 0xAD                 ? 323
                     : byte >= 0x7F && byte <= 0xA0 ? 162 + byte
                                                    : byte;
    std::string& symbol = symbols.emplace_back(4, '\0');
    symbol.resize(utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(symbol.data())));
  }
  return symbols;
}

Symbols merged(Symbols symbols, const MergeList& merges) {
  for (size_t rank = 0; rank < merges.size();) {
    const auto found = std::ranges::adjacent_find(symbols, [&](const auto& a, const auto& b) {
      return a == merges[rank].first && b == merges[rank].second;
    });
    rank = found == symbols.end() ? rank + 1 : 0;
    if (found == symbols.end()) continue;
    *found += found[1];
    symbols.erase(found + 1);
  }
  return symbols;
}

// Pairs from anywhere in the text, so that a word that ends in the wrong place shows.
MergeList merges_for(std::string_view text, size_t seed) {
  MergeList merges;
  for (Symbols symbols = spelled_bytes(text); symbols.size() > 1 && merges.size() < 40;) {
    const size_t at = (seed = seed * 31 + 7) % (symbols.size() - 1);
    merges.emplace_back(symbols[at], symbols[at + 1]);
    symbols = merged(std::move(symbols), merges);
  }
  return merges;
}

std::map<std::string, int64_t> vocabulary_for(const MergeList& merges) {
  std::map<std::string, int64_t> ids;
  for (int byte = 0; byte < 256; ++byte)
    ids[spelled_bytes(std::string(1, static_cast<char>(byte)))[0]] = byte;
  for (const auto& [left, right] : merges) ids.emplace(left + right, ids.size());
  ids.emplace(kAddedText, ids.size());
  return ids;
}

}  // namespace

std::string tokenizer_for(std::string_view text, size_t pattern, size_t seed) {
  using Json = nlohmann::json;
  const MergeList merges = merges_for(text, seed);
  const auto ids = vocabulary_for(merges);
  const Json first = pattern == 4 ? Json{{"type", "Digits"}, {"individual_digits", true}}
                                  : Json{{"type", "Split"},
                                         {"pattern", {{"Regex", split_pattern(pattern)}}},
                                         {"behavior", "Isolated"},
                                         {"invert", false}};
  const Json last = {
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"use_regex", pattern == 4}};
  const Json added = {{"id", ids.at(std::string(kAddedText))},
                      {"content", kAddedText},
                      {"single_word", false},
                      {"lstrip", false},
                      {"rstrip", false},
                      {"normalized", false}};
  return Json{{"added_tokens", Json::array({added})},
              {"pre_tokenizer", {{"type", "Sequence"}, {"pretokenizers", {first, last}}}},
              {"model", {{"type", "BPE"}, {"vocab", ids}, {"merges", merges}}}}
      .dump();
}

void check_tokens(std::string_view input) {
  const size_t pattern = take_byte(input) % 5;
  const size_t seed = take_byte(input);
  std::string text;
  // Any bytes would seldom be UTF-8.
  for (size_t at = 0; at < input.size(); ++at) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(&input[at]),
                                       std::ssize(input.substr(at)), &code);
    if (size > 0) text += input.substr(std::exchange(at, at + size - 1), size);
  }
  const MergeList merges = merges_for(text, seed);
  const auto ids = vocabulary_for(merges);
  std::vector<int64_t> expected;
  bool is_known = true;
  for (size_t at = 0, end = 0; end != std::string::npos; at = end + kAddedText.size()) {
    end = text.find(kAddedText, at);
    const auto words = words_of(std::string_view(text).substr(at, end - at), pattern);
    is_known &= words.has_value();
    for (const std::string& word : words.value_or(Symbols())) {
      for (const std::string& token : merged(spelled_bytes(word), merges))
        expected.push_back(ids.at(token));
    }
    if (end != std::string::npos) expected.push_back(ids.at(std::string(kAddedText)));
  }
  const Decoder decoder(Schema({{.name = "ids",
                                 .kind = Field::Kind::tokens,
                                 .columns = Column("text"),
                                 .tokens = {tokenizer_for(text, pattern, seed)}}},
                               {.format = Format::jsonl}),
                        OnError::skip);
  const std::string line = nlohmann::json{{"text", text}}.dump();
  on_every_target([&] {
    const Batch batch = decoder.decode(std::array<std::string_view, 1>{line});
    expect(batch.rows == (is_known ? 1 : 0), "only an unknown character is declined", text);
    expect(!is_known || std::ranges::equal(batch.values<int64_t>("ids"), expected),
           "the ids are those of the definition", text);
  });
}

}  // namespace rowcast::testing
