#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "cases.h"
#include "checks.h"
#include "decode/evidence.h"
#include "decode/scalar/numbers.h"
#include "decode/tile.h"

namespace rowcast::testing {
namespace {

void check_cells(const std::vector<std::string>& cells, DType dtype, bool with_default = false) {
  Field field{.dtype = dtype};
  if (with_default) field.default_value = int64_t{1};
  ASSERT_NO_THROW(check_lines(cells, {field}, 1, false));
}

TEST(Numbers, EveryTypeAndStyleEqualsTheOracle) {
  Cases cases(1);
  for (int dtype = 0; dtype <= static_cast<int>(DType::boolean); ++dtype) {
    for (size_t style = 0; style < 7; ++style) {
      std::vector<std::string> cells(600);
      for (std::string& cell : cells) cell = cases.number(style < 6 ? style : cases.below(6));
      check_cells(cells, static_cast<DType>(dtype), style % 2 == 1);
    }
  }
}

TEST(Numbers, AFrequentMissingWordIsToldFromItsLookalikes) {
  Cases cases(4);
  for (const std::string word : {"?", "NA", " null ", "  #N/A  ", "   None   "}) {
    std::vector<std::string> cells(20'000);
    for (std::string& cell : cells) {
      cell = cases.below(50) != 0 ? cases.pick({word, "12", "-0.5"})
                                  : cases.pick({"1" + word, word + "1", word.substr(1), "n/a"});
    }
    for (const bool with_default : {false, true}) check_cells(cells, DType::float32, with_default);
  }
}

TEST(Numbers, LimitsOfEveryType) {
  std::vector<std::string> cells = {"3.4028235e38",
                                    "3.4028236e38",
                                    "1.7976931348623158e308",
                                    "1.7976931348623159e308",
                                    "1e-45",
                                    "7e-46",
                                    "1.17549435e-38",
                                    "4.9e-324",
                                    "2e-324",
                                    "65519.999",
                                    "65520",
                                    "2.98023223876953125e-8",
                                    "-0",
                                    "-0.0e999999999999999999999",
                                    "1e-999999999999999999",
                                    "4.432239294052124",
                                    "e5",
                                    ".e5",
                                    ".0",
                                    "-.0",
                                    "-",
                                    "1e",
                                    "1e+",
                                    "1e1e1",
                                    "1.2.3",
                                    "1-2",
                                    "+-1",
                                    "+ 1",
                                    "-nan",
                                    "+Infinity",
                                    "0x10",
                                    "1_0",
                                    std::string(400, '0') + "1"};
  for (const int bits : {7, 8, 15, 16, 24, 31, 32, 53, 63, 64}) {
    for (const long double near : {-1.0L, 0.0L, 1.0L}) {
      cells.push_back(printed("%.*Lf", 0, std::ldexp(1.0L, bits) + near));
      cells.push_back("-" + cells.back());
    }
  }
  for (int dtype = 0; dtype <= static_cast<int>(DType::boolean); ++dtype)
    check_cells(cells, static_cast<DType>(dtype), true);
}

// The exact midpoint between two neighbours, and its roundings to every shorter length.
void add_midpoints(std::vector<std::string>& cells, long double low, long double high) {
  const long double middle = (low + high) / 2;
  for (int precision = 6; precision < 25; ++precision)
    cells.push_back(printed("%.*Le", precision, middle));
  if (low > 1e-3 && low < 1e20) {
    for (int precision = 0; precision < 20; ++precision)
      cells.push_back(printed("%.*Lf", precision, middle));
  }
  const std::string exact = printed("%.*Le", 800, middle);
  cells.push_back(exact);
  cells.push_back(std::string(exact).insert(exact.find('e'), "1"));
}

TEST(Numbers, MidpointsRoundToTheRightSide) {
  Cases cases(2);
  std::vector<std::string> halves;
  std::vector<std::string> floats;
  std::vector<std::string> doubles;
  for (int i = 0; i < 300; ++i) {
    const int scale = static_cast<int>(i % 2 == 0 ? cases.below(40) : cases.below(270) - 140);
    const auto single = static_cast<float>(
        std::ldexp(1 + static_cast<double>(cases.below(1 << 23)) * 0x1p-23, scale - 5));
    add_midpoints(floats, single, std::nextafter(single, INFINITY));
    const double twice = std::ldexp(1 + static_cast<double>(cases.bits() >> 12) * 0x1p-52,
                                    i % 2 == 0 ? scale + 30 : 7 * scale);
    add_midpoints(doubles, twice, std::nextafter(twice, INFINITY));
    const int power = static_cast<int>(cases.below(30)) - 24;
    const auto steps =
        static_cast<long double>(power == -24 ? cases.below(2048) : 1024 + cases.below(1024));
    add_midpoints(halves, std::ldexp(steps, power), std::ldexp(steps + 1, power));
  }
  check_cells(halves, DType::float16);
  check_cells(floats, DType::float32);
  check_cells(doubles, DType::float64);
}

TEST(Numbers, ColumnsInOneScientificFormat) {
  Cases cases(5);
  for (int precision = 0; precision < 28; ++precision) {
    std::vector<std::string> cells;
    for (int i = 0; i < 400; ++i) {
      const auto low = std::bit_cast<float>(static_cast<uint32_t>(cases.bits()) & 0xFF7FFFFF);
      const long double high = i % 2 == 0 ? low : std::nextafter(low, INFINITY);
      std::string& cell = cells.emplace_back(printed("%.*Le", precision, (low + high) / 2));
      const size_t at = cases.below(cell.size());
      if (i % 5 == 4) cell.replace(at, 1, cases.pick({"0", "-", "+", ".", "e", ":", "/", ""}));
      for (size_t zeroed = 0; i % 7 == 6 && zeroed < at; ++zeroed)
        cell[zeroed] = is_digit(cell[zeroed]) ? '0' : cell[zeroed];
    }
    check_cells(cells, DType::float32, precision % 2 == 0);
  }
}

TEST(Numbers, ShortDecimalsWithAPointAnywhere) {
  Cases cases(6);
  std::vector<std::string> cells(30'000);
  for (std::string& cell : cells) {
    cell = std::string(cases.below(4), '0') +
           cases.digits(1 + cases.below(cases.below(9) == 0 ? 11 : 7));
    for (int mark = 0; mark < (cases.below(40) == 0 ? 3 : 1); ++mark)
      cell.insert(cases.below(cell.size() + 1), cases.pick({".", ".", ""}));
    cell.insert(cases.below(40) == 0 ? cases.below(cell.size()) : 0, cases.pick({"", "-"}));
  }
  for (const DType dtype : {DType::float32, DType::float64, DType::int32, DType::int64})
    check_cells(cells, dtype);
}

TEST(Numbers, EveryLengthAtEveryAlignment) {
  Cases cases(3);
  for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
    for (size_t length = 0; length <= 33; ++length) {
      std::vector<std::string> lines;
      for (size_t shift = 0; shift < 64; ++shift) {
        std::string cell = cases.digits(length);
        if (length > 1 && dtype != DType::int64) cell[cases.below(length)] = '.';
        if (length > 2 && shift % 3 == 0) cell[0] = '-';
        lines.push_back(concat(cases.digits(shift), ',', cell, ',', cell));
      }
      ASSERT_NO_THROW(check_lines(lines,
                                  {{.kind = Field::Kind::text, .dtype = DType::bytes},
                                   {.dtype = dtype},
                                   {.kind = Field::Kind::hash}},
                                  1, false));
    }
  }
}

// The other tests would pass if every kernel declined everything.
TEST(Numbers, KernelsProveTheCellsThatTheyAreFor) {
  const std::vector<std::vector<std::string>> by_rung = {
      {"0", "255", "17", "9"},
      {"-0.635", "12345678", ".5", "-7"},
      {"-0.635", "123456789", ".5", "-7", "-0.000123456"},
      {"-0.00123456", "1234567.890123"},
      {"0.30000000000000004", "-123456789012345678"},
      {"-1.234567890123456789e+00", "0.000000000000000000e+00", "9.876543210987654321e-30"},
      {"-1.234567890123456789e+00", "1E-5", "6.02e23", "7"}};
  const Schema schema({{.name = "x", .columns = Column(0)}});
  const Plan plan(SchemaData::of(schema), {.width = 1});
  for (const Kernels* kernels : available_kernels()) {
    for (size_t rung = 0; kernels != nullptr && rung < by_rung.size(); ++rung) {
      Tile tile;
      tile.start(plan, kernels, 1);
      for (size_t i = 0; i < 100; ++i) tile.add(by_rung[rung][i % by_rung[rung].size()]);
      std::vector<uint8_t> bad(100);
      tile.index(bad);
      std::vector<double> out(100);
      std::vector<uint32_t> declined(100);
      for (const Ladder* ladder : {&kernels->float32, &kernels->float64}) {
        EXPECT_EQ((*ladder)[std::min(rung, ladder->size() - 1)](tile.select(plan.groups[0].runs, 1),
                                                                {}, out.data(), declined.data()),
                  0)
            << kernels->name << " rung " << rung;
      }
    }
  }
}

TEST(Numbers, EvidenceTakesTheFirstTypeThatLosesNoDigit) {
  const std::vector<std::pair<std::vector<std::string>, DType>> columns = {
      {{"True", "FALSE", "1"}, DType::boolean},
      {{"0", "1"}, DType::int64},
      {{"1", "18000000000000000001"}, DType::uint64},
      {{"-1", "18000000000000000001"}, DType::text},
      {{"1", ""}, DType::float32},
      {{"16777217", "NA"}, DType::float64},
      {{"9007199254740993", ""}, DType::text},
      {{"0.1", "2.50000000000"}, DType::float32},
      {{"1700000001.25"}, DType::float64},
      {{"1.000000014901161194e-01"}, DType::float32},
      {{"1e-50"}, DType::float64},
      {{"1e999"}, DType::text},
      {{"00501"}, DType::text},
      {{"3.14159265358979323846"}, DType::text},
      {{"null", "None"}, DType::text},
      {{"5.684341886080802e-14"}, DType::float64},
      {{"", ""}, DType::float32},
      {{"true", ""}, DType::text}};
  for (const auto& [cells, dtype] : columns) {
    Evidence evidence;
    for (const std::string& cell : cells) evidence.merge(Evidence::of(cell, '.', {}));
    EXPECT_EQ(evidence.best_type(), dtype) << cells[0] << ", " << cells.back();
  }
}

}  // namespace
}  // namespace rowcast::testing
