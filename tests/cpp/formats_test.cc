#include <gtest/gtest.h>

#include "cases.h"
#include "checks.h"

namespace rowcast::testing {
namespace {

std::string json_number(Cases& cases, size_t style) {
  std::string number =
      cases.pick({"", "", "-"}) +
      (cases.below(8) == 0 ? "0" : std::to_string(cases.bits() >> cases.below(64)));
  if (style == 0) return std::to_string(cases.below(5000));
  if (cases.below(2) == 0)
    number += "." + cases.digits(1 + cases.below(cases.below(9) == 0 ? 90 : 6));
  return cases.below(4) == 0
             ? number + cases.pick({"e", "E-", "e+"}) + cases.digits(1 + cases.below(2))
             : number;
}

std::string json_value(Cases& cases, size_t kind, int depth) {
  const std::string comma = cases.pick({",", ", ", ", ", " ,\t"});
  std::string text;
  const size_t style = cases.below(3);
  for (size_t left = kind == 1  ? cases.below(40)
                     : kind < 4 ? cases.below(4)
                                : 0;
       left != 0; --left) {
    const std::string key = cases.pick({"a", "b", "c", "d", "e", "\\u0061", "c.b"});
    const size_t inner = key == "b" ? 1 : cases.below(4) + (depth > 1 || key == "a" ? 4 : 2);
    text += (text.empty() ? "" : comma) +
            (kind == 0   ? '"' + key + "\":" + cases.pick({"", " "}) +
                               json_value(cases, key == "c" && depth < 2 ? 0 : inner, depth + 1)
             : kind == 1 ? json_number(cases, style)
                         : json_value(cases, inner, depth + 1));
  }
  if (kind < 4) return kind == 0 ? '{' + text + '}' : '[' + text + ']';
  if (kind < 6)
    return '"' +
           cases.joined(
               {"a", "|", "é", "\\n", "\\\"", "\\\\", "\\u00e9", "\\/", "1:2 ", "a longer stretch"},
               5) +
           '"';
  return kind == 6 ? json_number(cases, 1) : cases.pick({"null", "true", "false"});
}

void damage(Cases& cases, std::string& line, const std::vector<std::string>& pieces) {
  if (cases.below(2) == 0)
    line.replace(cases.below(line.size()), cases.below(2), cases.pick(pieces));
}

TEST(Formats, JsonLinesAgreeWithAnotherParser) {
  Cases cases(16);
  for (int round = 0; round < 250; ++round) {
    std::string text;
    for (int row = 0; row < 12; ++row) {
      std::string line =
          row % 2 == 0 ? json_value(cases, 0, 0) : "{\"b\":" + json_value(cases, 1, 0) + '}';
      damage(cases, line,
             {"", ",", " ", "0", "-", "+", ".", "e", "]", "[", "}", "\"", "\\", ":", "\xE9", "\t"});
      text += line + '\n';
    }
    ASSERT_NO_THROW(check_jsonl(text));
  }
}

TEST(Formats, ArraysOfArraysAndProseAgreeWithAnotherParser) {
  Cases cases(20);
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int row = 0; row < 12; ++row) {
      const std::string comma = cases.pick({",", ", "});
      const size_t style = cases.below(2);
      std::string lists;
      for (size_t left = 1 + cases.below(12); left != 0; --left) {
        lists += (lists.empty() ? "[" : comma + '[') + json_number(cases, style);
        for (size_t more = cases.below(4); more != 0; --more)
          lists += comma + json_number(cases, style);
        lists += ']';
      }
      std::string line = row % 2 == 0
                             ? "{\"g\":[" + lists + "]}"
                             : "{\"a\":\"" +
                                   cases.joined({"a", "n", "some words ", "é", "\\n", "\\n", "\\\"",
                                                 "\\t", "\\r", "\\\\", "\\b", "\\u00e9"},
                                                90) +
                                   "\"}";
      damage(cases, line,
             {"", ",", " ", "0", "-", ".", "e", "]", "[", "[]", "],", "\"", "\\", "\t"});
      text += line + '\n';
    }
    ASSERT_NO_THROW(check_jsonl(text));
  }
}

TEST(Formats, JsonDocumentsAgreeWithAnotherParser) {
  Cases cases(19);
  for (int round = 0; round < 400; ++round) {
    std::string text;
    for (size_t left = cases.below(12); left != 0; --left) {
      text += cases.pick({"", " ", "\n\t", "\r\n"}) + R"({"x":)";
      text += cases.pick(
          {"1", R"("]},\"")", R"("\\")", R"([{"a":["{"]},[]])", "{}", "\n[\n1,2\n]",
           R"("a string that is longer than one block of the kernel's, with a ] and a \" in it")"});
      text += left == 1 ? "}" : cases.pick({"},", "} ,\n", R"(,"y":[[]]},)"});
    }
    text += cases.pick(
        {"]}", "\n]\n}\n", R"(],"after":[{"a":"\u00e9}"},-1.5e3,true],"b":{"c":null}})"});
    if (round % 2 == 1)
      text.replace(cases.below(text.size()), cases.below(2),
                   cases.pick({"", ",", "]", "[", "{", "}", "\"", "\\", ":", "0"}));
    if (round % 7 == 0) text.resize(cases.below(text.size() + 1));
    ASSERT_NO_THROW(check_json(static_cast<char>(round) + text)) << text;
  }
}

TEST(Formats, LibsvmAgreesWithTheCLibrary) {
  Cases cases(17);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (int row = 0; row < 8; ++row) {
      std::string line = cases.pick({"1", "-1", "+1", "0", "1,2", "1:0.5", "2 qid:7"});
      for (size_t left = cases.below(row % 2 == 0 ? 4 : 30); left != 0; --left)
        line += (cases.below(30) == 0 ? " \t" : " ") + std::to_string(cases.below(13)) + ':' +
                json_number(cases, round % 2);
      damage(cases, line, {"", " ", ":", "#", "x", "-", "99999999999", " 5 ", "\t"});
      text += line + '\n';
    }
    ASSERT_NO_THROW(check_libsvm(text));
  }
}

}  // namespace
}  // namespace rowcast::testing
