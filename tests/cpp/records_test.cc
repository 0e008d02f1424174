#include <farmhash.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "base/text.h"
#include "cases.h"
#include "checks.h"
#include "decode/cell_list.h"
#include "decode/lines.h"
#include "rowcast/decode.h"

namespace rowcast::testing {
namespace {

const Field kText{.kind = Field::Kind::text, .dtype = DType::text};
const Field kHash{.kind = Field::Kind::hash};

// The plain path has no kernel that passes over the other columns.
TEST(Records, AFewOfManyColumnsEqualThoseOfThePlainPath) {
  Cases cases(9);
  for (int round = 0; round < 200; ++round) {
    const auto width = static_cast<uint32_t>(36 + cases.below(200));
    std::vector<Field> fields(3, kText);
    for (size_t i = 0; i < fields.size(); ++i) {
      const size_t column = cases.below(4) == 0 ? cases.below(2) * (width - 1) : cases.below(width);
      std::tie(fields[i].name, fields[i].columns) =
          std::pair(concat(i), Column(static_cast<int64_t>(column)));
    }
    std::vector<std::string> lines(round % 10 == 0 ? 300 : 9);
    for (std::string& line : lines) {
      const size_t cells = width + (round % 3 == 0 && cases.below(9) == 0 ? cases.below(3) - 1 : 0);
      for (size_t i = 0; i < cells; ++i) {
        const bool is_quoted = round % 4 == 0 && cases.below(999) == 0;
        line +=
            concat(i == 0 ? "" : ",", is_quoted ? "\"a,\"" : cases.joined({"7", "abc"}, round % 7));
      }
    }
    const Decoder decoder(Schema(fields, {.width = width}), OnError::mask);
    const std::vector<std::string_view> records(lines.begin(), lines.end());
    std::set<std::string> results;
    on_every_target([&] { results.insert(dump(decoder.decode(records))); });
    ASSERT_EQ(results.size(), 1) << round;
  }
}

TEST(Records, QuotingEqualsTheOracle) {
  Cases cases(4);
  const std::vector<std::string> odd = {"\"", "\"\"", ",",        " ",    "\r",
                                        "\n", "a",    "\xC3\xA9", "\xC3", std::string(60, 'x')};
  const std::vector<std::string> inner = {
      "\"\"", ",", " ", "\n", "word", "\xE5\xBE\x88", std::string(31, 'y')};
  for (int round = 0; round < 120; ++round) {
    const auto cell = [&] {
      if (round % 2 == 0 && cases.below(30) == 0) return cases.joined(odd, 5);
      return cases.below(2) == 0 ? '"' + cases.joined(inner, 9) + '"'
                                 : cases.joined({"b", " ", "12"}, 9);
    };
    // Some rounds fill several tiles.
    std::vector<std::string> lines(round % 10 < 2 ? 600 : 40);
    for (std::string& line : lines)
      line = concat(cell(), ',', cell(), ',', cell(), cases.pick({"", "\n", "\r\n"}));
    ASSERT_NO_THROW(check_lines(lines, {kText, kHash, kText}, 1, round % 3 == 0));
  }
}

TEST(Records, EveryByteSequenceIsJudgedAsUtf8Alike) {
  // The kernel looks at all of a lead byte, and at the high nibble of the next.
  for (int first = 0x7F; first <= 0xFF; ++first) {
    const auto lead = static_cast<char>(first);
    for (const char second : {'A', '\x8F', '\x90', '\xA0', '\xBF', '\xC2', '\xE1', '\xF1'}) {
      for (const char* rest : {"", "\x80", "\xBF\x80", "\x80\x80\x80"}) {
        ASSERT_NO_THROW(check_lines({concat(std::string(60 + first % 4, 'a'), lead, second, rest)},
                                    {kText}, 1, false));
      }
    }
  }
}

TEST(Records, DigitRunsMeetLongerCellsAndBadRows) {
  Cases cases(5);
  for (int dtype = 0; dtype <= static_cast<int>(DType::boolean); ++dtype) {
    for (const size_t width : {32, 33, 47, 64, 200}) {
      std::vector<std::string> lines(40);
      for (std::string& line : lines) {
        for (size_t left = width + (cases.below(12) == 0 ? cases.below(3) - 1 : 0); left != 0;
             --left) {
          const bool odd = cases.below(2 * width) == 0;
          line +=
              odd ? cases.pick({"", "12", "\"1\"", "0.5", "x", "\"", "7"}) : cases.pick({"0", "1"});
          line += left == 1 ? "" : ",";
        }
      }
      ASSERT_NO_THROW(check_lines(
          lines, {{.dtype = static_cast<DType>(dtype), .default_value = 1.0}}, width, false));
    }
  }
}

TEST(Records, DigitRunsInABatchTooLargeForTheCache) {
  constexpr int64_t kWidth = 1001;
  Cases cases(9);
  std::vector<float> expected(1100 * kWidth);
  std::vector<std::string> lines(1100);
  for (size_t i = 0; i < expected.size(); ++i) {
    const size_t value = cases.below(cases.below(500) == 0 ? 1000 : 10);
    expected[i] = static_cast<float>(value);
    lines[i / kWidth] += concat(value, (i + 1) % kWidth == 0 ? '\n' : ',');
  }
  const std::vector<std::string_view> records(lines.begin(), lines.end());
  const Decoder decoder(Schema({{.name = "x", .columns = Slice{0, kWidth}}}));
  // Held, so that no target is handed memory that already has the answer.
  std::vector<Batch> batches;
  on_every_target([&] {
    const Batch& batch = batches.emplace_back(decoder.decode(records));
    EXPECT_TRUE(std::ranges::equal(batch.values<float>("x"), expected)) << simd_target();
  });
}

TEST(Records, ManyFieldsOfOneColumn) {
  Cases cases(6);
  for (const size_t style : {0, 2, 6}) {
    std::vector<Field> fields(60);
    for (size_t i = 0; i < fields.size() && style != 6; ++i)
      fields[i] = i % 3 == 0 ? kHash : Field{.dtype = i % 3 == 1 ? DType::float64 : DType::float16};
    std::vector<std::string> lines(150);
    for (std::string& line : lines) {
      for (size_t i = 0; i < fields.size(); ++i)
        line += (i == 0 ? "" : ",") +
                (style == 6 || cases.below(4) != 0 ? cases.digits(1) : cases.number(style));
    }
    ASSERT_NO_THROW(check_lines(lines, fields, 1, false));
  }
}

TEST(Records, SeededBytes) {
  Cases cases(7);
  for (int round = 0; round < 500; ++round) {
    const uint64_t options = cases.bits();
    std::string input(reinterpret_cast<const char*>(&options), 4);
    input += cases.joined({",", ",", "\n", "\"", "1", "23", "-", ".", "e", " ", "\r", "NA", "\xFF",
                           std::string(1, '\0')},
                          60);
    ASSERT_NO_THROW(check_decoder(input));
  }
}

// A page between two that fault.
class GuardedPage {
 public:
  GuardedPage() { mprotect(begin(), size_, PROT_READ | PROT_WRITE); }
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;
  ~GuardedPage() { munmap(memory_, 3 * size_); }
  char* begin() { return memory_ + size_; }
  char* last(size_t bytes) { return begin() + size_ - bytes; }

 private:
  size_t size_ = sysconf(_SC_PAGESIZE);
  char* memory_ =
      static_cast<char*>(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST(Records, NothingIsTouchedPastAnInputOrAnOutput) {
  GuardedPage input;
  GuardedPage output;
  for (const std::string_view cell : {"7", "255", "-1.5", "1.250000000000000000e+00"}) {
    std::string line(cell);
    for (int64_t width = 1; width <= 130; ++width, line += concat(',', cell)) {
      const Decoder decoder(Schema({{.name = "x", .columns = Slice{0, width}}}));
      auto* values = reinterpret_cast<float*>(output.last(width * sizeof(float)));
      for (char* place : {input.begin(), input.last(line.size())}) {
        const std::string_view record(place, line.copy(place, line.size()));
        on_every_target([&] {
          std::fill_n(values, width, 0.0F);
          void* buffer = values;
          ASSERT_EQ(decoder.decode_into({&record, 1}, {&buffer, 1}), 1);
          ASSERT_EQ(std::count(values, values + width, std::stof(std::string(cell))), width);
        });
      }
    }
  }
}

TEST(Records, LosslessKernelsAgreeWithThePlainPath) {
  Cases cases(8);
  for (const DType dtype :
       {DType::float32, DType::float64, DType::int64, DType::uint64, DType::boolean}) {
    const auto schema = SchemaData::of(SchemaData::make(
        {{{.name = "x", .columns = Column(0), .dtype = dtype}}, {}, Grammar::lossless}));
    const Plan plan(schema, {.width = 1});
    for (int round = 0; round < 1500; ++round) {
      const std::string cell = round % 5 == 0
                                   ? printed("%.*Le", static_cast<int>(cases.below(20)),
                                             static_cast<float>(cases.bits() % 99991) / 7)
                                   : cases.number(round);
      const Evidence evidence = Evidence::of(cell, '.', {});
      const bool fits = evidence.allows(dtype) && !evidence.has_gaps();
      on_every_target([&] {
        uint64_t value = 0;
        char* row = reinterpret_cast<char*>(&value);
        Destination to{.rows = {&row, 1}};
        const std::string_view record = cell;
        struct : Inspector {
          void add_misfit(const Plan&, uint32_t, size_t, std::string_view) override { ++misfits; }
          size_t misfits = 0;
        } inspector;
        Engine().decode(plan, {&record, 1}, OnError::mask, 0, to, &inspector);
        ASSERT_EQ(inspector.misfits == 0, fits) << cell << " on " << simd_target();
      });
    }
  }
}

TEST(Records, HashedCellsAtEveryDistanceApart) {
  Cases cases(18);
  const std::string text = cases.digits(1000 + kPadding);
  for (int round = 0; round < 2000; ++round) {
    CellList list;
    list.make_room(16);
    for (size_t i = 0, at = 0; i < 16; ++i) {
      list.before[i] = at += cases.below(16);
      list.end[i] = at += 1 + cases.below(18);
    }
    const Cells cells = list.cells(&text[kPadding], 16);
    for (const Kernels* kernels : available_kernels()) {
      if (kernels == nullptr) continue;
      std::array<uint64_t, 16> hashes{};
      kernels->fingerprints(cells, hashes.data());
      for (size_t i = 0; i < cells.count; ++i)
        ASSERT_EQ(hashes[i], util::Fingerprint64(cells[i].data(), cells[i].size()))
            << kernels->name;
    }
  }
}

}  // namespace
}  // namespace rowcast::testing
