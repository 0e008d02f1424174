#include "checks.h"

#include <farmhash.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <cstring>
#include <stdexcept>

#include "analyze/infer.h"
#include "analyze/whole.h"
#include "analyze/widening.h"
#include "base/text.h"
#include "oracle.h"
#include "reader/epochs.h"
#include "rowcast/decode.h"
#include "schema/dtype.h"

namespace rowcast::testing {
namespace {

constexpr uint64_t kBuckets = 1'000'003;

void expect(bool holds, std::string_view what, std::string_view text = {}) {
  if (!holds) throw std::logic_error(concat(what, " on ", simd_target(), ": ", printable(text)));
}

uint8_t take_byte(std::string_view& input) {
  const uint8_t byte = input.empty() ? 0 : input[0];
  input.remove_prefix(input.empty() ? 0 : 1);
  return byte;
}

// An element as bytes that can be compared.
std::string element_of(const Batch& batch, size_t output, size_t index) {
  const DType dtype = (*batch.outputs)[output].dtype;
  const void* data = batch.arrays[output].data.get();
  if (is_string(dtype)) return std::string(static_cast<const std::string_view*>(data)[index]);
  return {static_cast<const char*>(data) + index * size_of(dtype), size_of(dtype)};
}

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

std::string dump(const Batch& batch) {
  std::string text = concat(batch.rows);
  for (size_t i = 0; i < batch.arrays.size(); ++i) {
    text += concat('|', (*batch.outputs)[i].name, ':', name_of((*batch.outputs)[i].dtype));
    for (size_t at = 0; at < batch.arrays[i].size; ++at)
      text += concat(',', element_of(batch, i, at));
  }
  return text;
}

// What `work` gives, or the message with which it properly refuses.
std::string outcome(const std::function<std::string()>& work) {
  try {
    return work();
  } catch (const DecodeError& error) {
    expect(oracle_is_utf8(error.what()), "a message is not UTF-8");
    return error.what();
  } catch (const FileError& error) {
    return error.what();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

std::optional<std::string> read_text(const std::string& bytes, size_t step, size_t block) {
  try {
    const auto input = memory_input(bytes, step);
    const Text text = open_text(*input, {});
    std::string all;
    for (size_t count = block; count == block && all.size() < size_t{1} << 20;) {
      all.resize(all.size() + block);
      count = text.source->read_fully(&all[all.size() - block], block);
      all.resize(all.size() - block + count);
    }
    return all.size() < size_t{1} << 20 ? std::optional(all) : std::nullopt;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

}  // namespace

void on_every_target(const std::function<void()>& work) {
  const std::unique_ptr<const Kernels, void (*)(const Kernels*)> restore(active_kernels(),
                                                                         activate_kernels);
  for (const Kernels* kernels : available_kernels()) {
    activate_kernels(kernels);
    work();
  }
}

std::shared_ptr<Input> memory_input(std::string bytes, size_t step) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return foreign_input("memory", {[held] { return FileVersion{held->size()}; },
                                  [held, step](uint64_t offset, char* to, size_t size) {
                                    return held->copy(to, std::min(size, step), offset);
                                  }});
}

Sizes tiny_sizes(size_t block) {
  return {.read_block = block,
          .index_block = 8,
          .index_block_rows = 3,
          .index_segment = 8 * block,
          .window = 400};
}

std::string gzip(std::string_view text) {
  std::string packed(2 * text.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  std::string source(text);
  stream->next_in = reinterpret_cast<uint8_t*>(source.data());
  stream->avail_in = source.size();
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = packed.size();
  expect(isal_deflate_stateless(stream.get()) == COMP_OK, "deflate failed");
  return packed.substr(0, stream->total_out);
}

std::string zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  return packed.substr(0, ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
}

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

void check_records(const std::string& text, size_t block, bool trim, bool comments) {
  // A first record keeps the text from being taken for a mark or an archive.
  const std::string file = "first,row\n" + text;
  std::string expected;
  for (const OracleRecord& record : oracle_records(file, trim, comments))
    expected += concat(record.line, ':', record.text, '|');
  const Schema schema(
      {{.name = "cell", .kind = Field::Kind::text, .columns = Column(0), .dtype = DType::bytes}},
      {.delimiter = ',',
       .header = false,
       .width = 2,
       .skip_rows = 0,
       .skip_blank = false,
       .comment = comments ? "#" : "",
       .trim = trim,
       .encoding = "utf-8"});
  const auto add = [](const Rows& rows, std::string& found) {
    for (const auto& [chunk, first, count] : rows.pieces) {
      for (size_t i = first; i < first + count; ++i)
        found += concat(chunk->records.lines[i], ':', chunk->records.text[i], '|');
    }
    return !rows.ends.empty();
  };
  on_every_target([&] {
    FileSet file_set({memory_input(file, block)}, SchemaData::of(schema),
                     {.threads = 1, .sizes = tiny_sizes(block)});
    const ReadOptions options{.batch_size = 3};
    std::string streamed;
    auto batcher = stream_batcher(file_set, file_set.begin_pass(), options, {});
    for (uint64_t batch = 0;; ++batch) {
      const Rows rows = batcher->rows_of(batch);
      if (!add(rows, streamed)) break;
      if (batch < 3)
        batcher = stream_batcher(file_set, file_set.begin_pass(), options, rows.ends[0].after);
    }
    expect(streamed == expected, "streaming differs from the oracle", file);
    std::string indexed;
    batcher = indexed_batcher(file_set, build_index(file_set, file_set.begin_pass()), options, 0);
    for (uint64_t batch = 0; add(batcher->rows_of(batch), indexed);) ++batch;
    expect(indexed == expected, "the index differs from the oracle", file);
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

void check_framing(std::string_view input) {
  const uint8_t choice = take_byte(input);
  check_records(std::string(input), choice % 16 == 15 ? 500 : 1 + choice % 16, (choice & 16) != 0,
                (choice & 32) != 0);
}

void check_archive(std::string_view input) {
  const size_t step = 1 + take_byte(input) % 32;
  const size_t block = 1 + take_byte(input);
  const size_t cut = take_byte(input);
  const std::string bytes(input);
  const std::optional<std::string> whole = read_text(bytes, SIZE_MAX, 4096);
  const std::optional<std::string> pieces = read_text(bytes, step, 64 + block);
  expect(!whole || !pieces || whole == pieces, "an archive reads differently in pieces", bytes);

  const std::string text = "a,b\n" + bytes;
  for (const auto pack : {gzip, zstd}) {
    const std::string member = pack(text);
    expect(read_text(member + pack(bytes), step, block) == text + bytes,
           "an archive does not read back", text);
    expect(!read_text(member.substr(0, 4 + cut % (member.size() - 4)), step, block),
           "a cut archive reads", text);
  }
}

void check_detection(std::string_view input) {
  const size_t block = 1 + take_byte(input) % 64;
  const Inputs inputs = {memory_input(std::string(input))};
  const Schema positional({{.name = "x", .columns = Column(-1), .default_value = 0.0},
                           {.name = "y",
                            .kind = Field::Kind::hash,
                            .columns = Column(0),
                            .buckets = {9},
                            .list = ListOptions{' '}}});
  const auto read = [&](const FileSetOptions& options) {
    Remarks remarks;
    return outcome([&] { return dump(read_inferring(inputs, {}, options, remarks)); }) +
           outcome([&] { return dump(read_whole(inputs, positional, options, remarks)); });
  };
  const std::string expected = read({.on_error = OnError::skip, .threads = 1});
  const bool archive = input.starts_with("\x1F\x8B") || input.find("\xB5\x2F\xFD") == 1 ||
                       input.find("\x2A\x4D\x18") == 1 || input.starts_with("\xFF\xFE") ||
                       input.starts_with("\xFE\xFF") || input.starts_with('\0');
  on_every_target([&] {
    const std::string found =
        read({.on_error = OnError::skip, .threads = 1, .sizes = tiny_sizes(block)});
    // Which of two faults is met first depends on how far ahead an archive is read.
    expect(archive || found == expected, "detection depends on the target or the block size",
           input);
  });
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

void check_index(std::string_view input) {
  // With the right key and checksum, so that the checks behind them are reached.
  std::string bytes = std::string(8, '\0') + std::string(input);
  const uint64_t sum = fingerprint(bytes);
  bytes.append(reinterpret_cast<const char*>(&sum), sizeof sum);
  const std::optional<FileBlocks> file = IndexCache::decode(bytes, 0);
  if (!file) return;
  expect(IndexCache::encode(*file, 0) == bytes, "an index does not survive storing");
  expect(!IndexCache::decode(bytes, 1), "a stale index loads");
  for (size_t i = 0; i < file->blocks.size(); ++i) {
    expect(file->bytes_of(i) >= file->blocks[i].rows && file->bytes_of(i) <= file->end,
           "blocks overlap");
  }
}

void check_state(std::string_view input) {
  const bool shuffle = take_byte(input) % 2 == 1;
  const Schema schema({{.name = "x", .columns = Slice{}}});
  Epochs epochs({memory_input("1,2\n3,4\n5,6\n7,8\n9,10\n")}, schema,
                {.batch_size = 2, .shuffle = shuffle, .threads = 1});
  // The input alone, and then written over the numbers of a real state.
  std::string spliced = epochs.state();
  const size_t at =
      std::min<size_t>(input.empty() ? 0 : static_cast<uint8_t>(input[0]), spliced.size());
  spliced.replace(at, 1, input.substr(input.empty() ? 0 : 1));
  for (const std::string_view state : {input, std::string_view(spliced)}) {
    outcome([&] {
      epochs.load_state(state);
      const auto pass = epochs.begin();
      size_t rows = 0;
      while (const std::optional<Batch> batch = epochs.next(*pass)) rows += batch->rows;
      expect(rows <= 5, "a state gave rows that are not there", state);
      return "";
    });
  }
}

void check_loaders(std::string_view input) {
  check_schema(input);
  check_index(input);
  check_state(input);
}

}  // namespace rowcast::testing
