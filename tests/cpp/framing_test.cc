#include <gtest/gtest.h>

#include "base/text.h"
#include "cases.h"
#include "checks.h"
#include "decode/kernels.h"

namespace rowcast::testing {
namespace {

TEST(Framing, TrickyTextCutAtEveryOffset) {
  for (const std::string text :
       {"1,\"a\n2,b\n3,c\"\n4,d\n", "1,\"p\r\nq\"\r\n2,r\r\n", "1,a\r\r\n2,b\r\r\n", "1\r2\r\r3\r",
        "4,27\" screen\n5,lamp", "1,\"oops\n2,b\n3,c\n", "1,\"oops\n2,\"b\"\n3,\"\"\"\"\n",
        "#,\"x\n1, \"a\nb\" \n\n\n", "\"\"\"\n\"\"\",\"\"\r"}) {
    for (size_t block = 1; block <= text.size() + 10; ++block) {
      ASSERT_NO_THROW(check_records(text, block, block % 2 == 0, text[0] == '#'));
    }
    // And at every place in a vector.
    for (size_t shift = 0; shift < 64; ++shift)
      ASSERT_NO_THROW(check_records(std::string(shift, 'x') + "\n" + text, 500, true, true));
  }
}

TEST(Framing, AnEscapeAtEveryPlaceInAVeryLongLine) {
  constexpr uint32_t kSize = 6000;
  Syntax syntax;
  syntax.escape = '\\';
  for (const Kernels* kernels : available_kernels()) {
    for (uint32_t place = 4500; kernels != nullptr && place < 4800; ++place) {
      for (const uint32_t gap : {0, 1, 256, 512}) {
        std::string text(kSize + kPadding, 'x');
        const uint32_t end = place + 1 + gap;
        text[place] = '\\';
        text[end] = '\n';
        std::array<uint32_t, 100> found{};
        ASSERT_EQ(kernels->find_line_ends(text.data(), kSize, syntax, found.data(), 9).count, 1);
        ASSERT_EQ(found[0], gap == 0 ? end | kQuotedLineEnd : end) << kernels->name;
      }
    }
  }
}

TEST(Framing, SeededText) {
  Cases cases(9);
  for (int round = 0; round < 400; ++round) {
    const std::string text = cases.joined({",", "\n", "\n", "\r", "\r\n", "\"", ",\"a\nb\",",
                                           "\"\"", " ", "#", "word", std::string(40, 'w')},
                                          50);
    ASSERT_NO_THROW(check_framing(static_cast<char>(round) + text));
  }
}

TEST(Framing, Dialects) {
  Cases cases(14);
  for (int round = 0; round < 2560; ++round) {
    const std::string delimiter =
        std::array{",", "::", " ", ":,:", "\t", ", ", ":::", " \t "}.at(round % 8);
    const auto cell = [&] {
      const std::string text =
          cases.joined({"a", "word", "\\\\", "\\\"", "\\" + delimiter, "\\N", "\\t",
                        std::string(cases.below(70), 'w'),
                        cases.pick({"\"\"", ":", " ", "\\\n", "\\\r", "\"", "\\", delimiter})},
                       3);
      return cases.below(3) == 0 ? '"' + text + '"' : text;
    };
    std::string text = {static_cast<char>(round), static_cast<char>(cases.bits())};
    for (size_t rows = cases.below(12); rows != 0; --rows)
      text += concat(cases.pick({"", "", "", " "}), cell(), delimiter, cell(), delimiter, cell(),
                     cases.pick({"\n", "\n", "\r\n", delimiter + "\n"}));
    ASSERT_NO_THROW(check_dialects(text));
  }
}

TEST(Framing, DetectionIsTheSameOnEveryTargetAndBlockSize) {
  Cases cases(10);
  for (int round = 0; round < 300; ++round) {
    const std::string text = cases.joined({",", ";", "\t", " ", "\n", "\n", "\r\n", "\"", "1",
                                           "2.5", "3,5", "id", "NA", "007", "\xE9", "::", "  "},
                                          30);
    ASSERT_NO_THROW(check_detection(static_cast<char>(round) + text));
  }
}

TEST(Passes, EveryKindGivesTheSameRowsAndErrors) {
  Cases cases(13);
  for (int round = 0; round < 150; ++round) {
    const std::string delimiter = cases.pick({",", ",", "|", "\t", ";"});
    const std::string end = cases.pick({"\n", "\n", "\r\n", "\r"});
    const std::string tail = round % 5 == 0 ? "" : delimiter + "w";
    const std::string row_end = tail + end;
    std::string text = cases.pick({"", "", "id" + row_end});
    text += cases.joined({"1" + row_end, "2.5" + row_end, "30" + row_end, "4" + row_end,
                          concat("5", delimiter, "\"a", end, "6", row_end, '"', end), end,
                          delimiter + end, "#c\"" + end, cases.pick({"x", "\"", "7" + end})},
                         40);
    ASSERT_NO_THROW(check_passes(
        std::string{static_cast<char>(cases.bits()), static_cast<char>(cases.bits())} + text));
  }
}

TEST(Archives, ReadBackInPiecesAndRefuseEveryCut) {
  Cases cases(11);
  for (int round = 0; round < 256; ++round) {
    const std::string options = {static_cast<char>(cases.bits()), static_cast<char>(cases.bits()),
                                 static_cast<char>(round)};
    ASSERT_NO_THROW(check_archive(
        options + cases.joined({"1,2\n", "some words,", "x"}, round % 2 == 0 ? 12 : 900)));
  }
}

TEST(Archives, GzipHeaderFieldsMaySpanReads) {
  const std::string plain = gzip("1,2\n");
  std::string full =
      plain.substr(0, 10) + std::string("\3\0abcname.csv\0a comment\0", 24) + plain.substr(10);
  full[3] = 4 | 8 | 16;
  for (size_t step = 1; step < full.size(); ++step) {
    const auto input = pipe_input(full + full + std::string(5, '\0'), step);
    std::string text(20, '\0');
    text.resize(open_text(*input, {}).source->read_fully(text.data(), text.size()));
    EXPECT_EQ(text, "1,2\n1,2\n");
  }
}

}  // namespace
}  // namespace rowcast::testing
