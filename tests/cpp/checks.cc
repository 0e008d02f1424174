#include "checks.h"

#include <farmhash.h>

#include <cstring>
#include <stdexcept>

#include "base/text.h"
#include "decode/kernels.h"
#include "oracle.h"
#include "rowcast/decode.h"
#include "schema/dtype.h"
#include "schema/plan.h"

namespace rowcast::testing {
namespace {

constexpr uint64_t kBuckets = 1'000'003;

std::optional<std::string> expected_element(const std::string& cell, const Field& field) {
  if (field.kind == Field::Kind::text) {
    return field.dtype == DType::bytes || oracle_is_utf8(cell) ? std::optional(cell) : std::nullopt;
  }
  std::optional<uint64_t> bits = util::Fingerprint64(cell.data(), cell.size()) % kBuckets;
  if (field.kind == Field::Kind::number) {
    bits = oracle_number(oracle_is_missing(cell) && field.default_value ? "1" : cell, field.dtype);
  }
  if (!bits) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(&*bits), size_of(field.dtype));
}

// What the Python module asks of the kernels, for each element of a text output.
void check_characters(const Array& array) {
  const Kernels* kernels = active_kernels();
  if (kernels == nullptr) return;
  for (const std::string_view text :
       std::span(static_cast<const std::string_view*>(array.data.get()), array.size)) {
    const std::u32string expected = oracle_characters(std::string(text)).value();
    const char32_t most = expected.empty() ? 0 : std::ranges::max(expected);
    const int highest = most < 0x80 ? 0 : most < 0x100 ? 0x80 : most < 0x10000 ? 0xC4 : 0xF0;
    const TextShape shape = kernels->measure(text.data(), text.size());
    expect(shape.characters == expected.size() && shape.highest_byte == highest,
           "text is measured wrongly", text);
    if (text.empty() || highest == 0xF0) continue;
    std::vector<uint16_t> units(expected.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the count is passed.
    kernels->to_utf16(text.data(), units.data(), units.size());
    expect(std::ranges::equal(units, expected), "text is converted wrongly", text);
  }
}

}  // namespace

void check_lines(const std::vector<std::string>& lines, const std::vector<Field>& kinds,
                 size_t repeat, bool trim) {
  std::vector<Field> fields = kinds;
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i].name = concat('f', i);
    fields[i].columns =
        Slice{static_cast<int64_t>(i * repeat), static_cast<int64_t>((i + 1) * repeat)};
    if (fields[i].default_value) fields[i].default_value = int64_t{1};
    if (fields[i].kind == Field::Kind::hash) fields[i].buckets = {kBuckets};
  }
  const Schema schema(fields, {.trim = trim});
  std::vector<OracleCells> expected;
  // Each line has memory of exactly its size, so that a sanitizer sees any read beyond it.
  std::vector<std::vector<char>> copies;
  std::vector<std::string_view> records;
  for (const std::string& line : lines) {
    records.emplace_back(copies.emplace_back(line.begin(), line.end()).data(), line.size());
    OracleCells& row = expected.emplace_back(oracle_split(line, ',', trim));
    if (row && row->size() != fields.size() * repeat) row.reset();
    for (size_t i = 0; row && i < row->size(); ++i) {
      const auto element = expected_element((*row)[i], schema.fields()[i / repeat]);
      element ? void((*row)[i] = *element) : row.reset();
    }
  }
  const Decoder decoder(schema, OnError::mask);
  on_every_target([&] {
    ErrorReport errors;
    const Batch batch = decoder.decode(records, &errors);
    for (const BadRecord& error : errors.examples)
      expect(oracle_is_utf8(error.message), "a message is not UTF-8");
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].dtype == DType::text) check_characters(batch.arrays[i]);
    }
    for (size_t row = 0; row < lines.size(); ++row) {
      const OracleCells& cells = expected[row];
      expect(batch.values<bool>("valid")[row] == cells.has_value(), "a line is judged wrongly",
             lines[row]);
      for (size_t i = 0; i < fields.size() * repeat; ++i) {
        const std::string found = element_of(batch, i / repeat, row * repeat + i % repeat);
        const bool right =
            cells ? found == (*cells)[i] : found.find_first_not_of('\0') == std::string::npos;
        if (!right)
          expect(false,
                 concat("column ", i, " as ", name_of(fields[i / repeat].dtype), " is wrong"),
                 lines[row]);
      }
    }
  });
}

void check_decoder(std::string_view input) {
  const uint8_t shape = take_byte(input);
  std::vector<Field> kinds(1 + shape % 3);
  for (Field& field : kinds) {
    const uint8_t choice = take_byte(input);
    field.dtype = static_cast<DType>(choice % 16 % 14);
    field.kind = choice % 16 == 15        ? Field::Kind::hash
                 : is_string(field.dtype) ? Field::Kind::text
                                          : Field::Kind::number;
    if (field.kind == Field::Kind::number && choice >= 128) field.default_value = int64_t{1};
  }
  std::vector<std::string> lines(1);
  for (const char c : input) c == '\n' ? void(lines.emplace_back()) : lines.back().push_back(c);
  check_lines(lines, kinds, std::array{1, 1, 2, 33}[shape / 4 % 4], shape >= 192);
}

void check_schema(std::string_view input) {
  std::optional<Schema> schema;
  outcome([&] { return schema.emplace(Schema::from_json(input)).to_json(); });
  if (!schema) return;
  expect(Schema::from_json(schema->to_json()) == *schema, "a schema does not survive its JSON",
         input);
  outcome([&] { return schema->without(schema->fields()[0].name).to_json(); });
  std::optional<std::string> first;
  on_every_target([&] {
    const std::string found = outcome([&] {
      const Decoder decoder(*schema, OnError::skip);
      size_t size = 0;
      for (const Output& output : decoder.outputs()) size += row_elements(output);
      const std::vector<std::string_view> lines = {"1,0110,a|b,2.5", "0", "", "3,\"[1, 2]\",x,"};
      return size > 10'000 ? "" : dump(decoder.decode(lines));
    });
    expect(found == first.value_or(found), "the targets disagree", input);
    first = found;
  });
}

}  // namespace rowcast::testing
