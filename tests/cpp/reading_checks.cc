// The properties of reading files.
#include <algorithm>

#include "base/text.h"
#include "checks.h"
#include "infer/widening.h"
#include "oracle.h"
#include "reader/epochs.h"
#include "reader/indexed_pieces.h"
#include "reader/whole.h"

namespace rowcast::testing {
namespace {

// Nothing for a file that is refused. Only the first MiB is read.
std::optional<std::string> read_text(const std::string& bytes, size_t step, size_t block) {
  constexpr size_t kMost = size_t{1} << 20;
  try {
    const auto input = pipe_input(bytes, step);
    const Text text = open_text(*input, {});
    std::string all;
    for (size_t count = 1; count != 0 && all.size() < kMost;) {
      const size_t known = all.size();
      all.resize(std::min(known + block, kMost));
      count = text.source->read_fully(&all[known], all.size() - known);
      all.resize(known + count);
    }
    return all;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

struct RecordList : JobMaker {
  RecordList(PieceSource&& source, size_t threads) { Pipeline(source, *this, threads).next(); }
  void add(Piece& piece, Pipeline& /*pipeline*/) override {
    for (; piece.count != 0; piece.drop(1)) {
      const Chunk& chunk = *piece.chunk;
      listed.push_back(concat(chunk.line_of(piece.first), ':', chunk.records.text[piece.first]));
      after.push_back(chunk.position_of(piece.first + 1));
    }
  }
  void finish(Pipeline& /*pipeline*/) override {}

  std::vector<std::string> listed;
  std::vector<TextPosition> after;
};

// What some passes gave between them.
struct Delivered {
  void add(Epochs epochs, Turn turn = {}) {
    const auto pass = epochs.begin(turn);
    while (const std::optional<ColumnBatch> columns = epochs.next(*pass)) {
      const Batch batch = to_batch(*columns);
      for (size_t row = 0; row < batch.rows; ++row)
        rows.push_back(concat(element_of(batch, 0, row), element_of(batch, 1, row)));
    }
    errors += epochs.errors().count;
    empty_rows += epochs.errors().empty_rows;
    for (const BadRecord& error : epochs.errors().examples) messages.push_back(error.message);
  }

  std::string summary(bool in_order) {
    if (!in_order) std::ranges::sort(rows);
    std::ranges::sort(messages);
    std::string text = concat(errors, " bad, ", empty_rows, " empty");
    for (const std::string& row : rows) text += concat('|', row);
    // Which ten are kept depends on the order.
    for (size_t i = 0; errors <= 10 && i < messages.size(); ++i) text += concat('|', messages[i]);
    return text;
  }

  std::vector<std::string> rows;
  std::vector<std::string> messages;
  uint64_t errors = 0;
  uint64_t empty_rows = 0;
};

// Which of two faults is met first depends on how far ahead such a file is read.
bool may_be_converted(std::string_view input) {
  return input.starts_with("\x1F\x8B") || input.find("\xB5\x2F\xFD") == 1 ||
         input.find("\x2A\x4D\x18") == 1 || input.starts_with("\xFF\xFE") ||
         input.starts_with("\xFE\xFF") || input.starts_with("BZh") || input.starts_with("PK") ||
         input.starts_with('\xFD') || input.find("ustar") != std::string_view::npos ||
         input.starts_with('\0');
}

void check_seek_points(const std::string& text, size_t step) {
  const std::string packed = gzip_in_blocks(text, step) + gzip_in_blocks(text, 2 * step);
  const auto input = memory_input(packed);
  const auto read_from = [&](Seeking seeking) {
    auto bytes =
        read_through(input->open_ranges({packed.size()}), seeking.from.bit / 8, packed.size());
    std::string found(2 * text.size() + 1, '\0');
    found.resize(decompress(std::move(bytes), Compression::gzip, "", std::move(seeking))
                     ->read_fully(found.data(), found.size()));
    return found;
  };
  std::vector<SeekPoint> points;
  const auto keep = [&](const SeekPoint& point) { points.push_back(point); };
  expect(read_from({{}, keep, text.size() / 4 + 1}) == text + text,
         "looking for points changes the text", text);
  expect(text.size() < 16 * step || points.size() >= 6, "there are too few seek points", text);
  for (const SeekPoint& point : points) {
    const std::string rest = (text + text).substr(point.text);
    expect(read_from({point}) == rest && read_from({point, [](const SeekPoint&) {}}) == rest,
           "a seek point gives other text", text);
  }
}

}  // namespace

void check_records(const std::string& text, size_t block, bool trim, bool comments) {
  // A first record keeps the text from being taken for a mark or a compressed file.
  const std::string file = "first,row\n" + text;
  std::vector<std::string> expected;
  for (const OracleRecord& record : oracle_records(file, trim, comments))
    expected.push_back(concat(record.line, ':', record.text));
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
  on_every_target([&] {
    const FileSetOptions options{.threads = 1, .sizes = tiny_sizes(block)};
    FileSet files({memory_input(file)}, SchemaData::of(schema), options);
    const FileVersions versions = files.begin_pass();
    const RecordList streamed(StreamedPieces(files, versions, {}, 0, 0), 1);
    expect(streamed.listed == expected, "streaming differs from the oracle", file);
    for (size_t done = 1; done <= std::min<size_t>(expected.size(), 4); ++done) {
      const RecordList rest(StreamedPieces(files, versions, {0, streamed.after[done - 1]}, 0, 0),
                            1);
      expect(std::ranges::equal(rest.listed, std::span(expected).subspan(done)),
             "resuming differs from the oracle", file);
    }
    const auto index = build_index(files, versions);
    const Order order(index, Selection(*index, {}, {}),
                      {.window_bytes = block, .stages = {Stage()}});
    expect(RecordList(IndexedPieces(files, order, {}), 1).listed == expected,
           "the index differs from the oracle", file);
    FileSet piped({pipe_input(file, block)}, SchemaData::of(schema), options);
    expect(RecordList(StreamedPieces(piped, piped.begin_pass(), {}, 0, 0), 1).listed == expected,
           "a pipe differs from the oracle", file);
  });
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
  expect(whole == pieces, "an archive reads differently in pieces", bytes);

  const std::string text = "a,b\n" + bytes;
  check_seek_points(text, step);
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
  on_every_target([&] {
    const std::string found =
        read({.on_error = OnError::skip, .threads = 1, .sizes = tiny_sizes(block)});
    expect(may_be_converted(input) || found == expected,
           "detection depends on the target or the block size", input);
  });
}

void check_passes(std::string_view input) {
  const size_t block = 1 + take_byte(input) % 64;
  const uint8_t choice = take_byte(input);
  if (may_be_converted(input)) return;
  // Repeated, so that there is text beyond what detection reads.
  std::string text;
  for (size_t copies = (choice & 1) != 0 ? 1 : 12; copies != 0; --copies) text += input;
  const std::string_view half = input.substr(0, input.size() / 2);
  const std::string packed =
      (choice & 16) != 0
          ? gzip_in_blocks(half, block) + gzip_in_blocks(input.substr(half.size()), block)
          : zstd(half) + zstd(input.substr(half.size()));
  const Inputs inputs = {memory_input(text), memory_input(packed)};
  const Schema schema(
      {{.name = "x", .columns = Column(0), .default_value = -1.0},
       {.name = "y", .kind = Field::Kind::text, .columns = Column(-1), .dtype = DType::bytes}},
      {.comment = (choice & 2) != 0 ? "#" : ""});
  const auto reader = [&](bool shuffle, std::optional<Shard> shard, size_t threads) {
    Sizes sizes = tiny_sizes(block);
    sizes.index_segment = std::max(sizes.index_segment, text.size() / 6);
    sizes.shuffle_block = (choice & 4) != 0 ? 30 : 8;
    const size_t batch_size = 1 + choice / 32;
    return Epochs(Planner(inputs, schema,
                          {batch_size, shuffle, choice, shard, false, OnError::skip, threads},
                          {.sizes = sizes}));
  };
  const size_t threads = (choice & 8) != 0 ? 3 : 1;
  Delivered streamed;
  const auto refusal = [&](Delivered& found, bool shuffle, std::optional<Shard> shard) {
    return outcome([&] { return found.add(reader(shuffle, shard, threads)), ""; });
  };
  const std::string refused = outcome([&] { return streamed.add(reader(false, {}, 1)), ""; });
  const uint32_t world = streamed.rows.size() + streamed.errors >= 3 && refused.empty() ? 3 : 1;
  const std::vector<std::pair<bool, uint32_t>> ways = {
      {false, 0}, {false, 1}, {false, world}, {true, 1}, {true, world}};
  for (size_t way = 0; way < ways.size(); ++way) {
    if (!is_tried(way, ways.size())) continue;
    const auto [shuffle, ranks] = ways[way];
    Delivered found;
    if (ranks == 0) expect(refusal(found, false, {}) == refused, "threads change a refusal", input);
    for (uint32_t rank = 0; rank < ranks; ++rank)
      expect(refusal(found, shuffle, Shard{rank, ranks}) == refused, "an index changes a refusal",
             input);
    if (!refused.empty()) continue;
    expect(found.summary(!shuffle) == Delivered(streamed).summary(!shuffle),
           concat("a pass differs from streaming, with shuffle ", int{shuffle}, " on ", ranks),
           input);
  }
}

void check_index(std::string_view input) {
  IndexFile::from_bytes(std::string(input));
  // With the right checksums, so that the checks behind them are reached.
  IndexEntry entry;
  for (uint64_t* word : {&entry.begin, &entry.end, &entry.lines, &entry.rows})
    *word = take_byte(input);
  entry.payload_size = input.size();
  entry.payload_checksum = fingerprint(input);
  const Index::Segment segment{
      .entry = {IndexFile::from_bytes(IndexFile::contents({&entry, 1}).append(input))}};
  expect(segment.entry.file != nullptr, "an index does not survive storing");
  try {
    uint64_t end = entry.begin;
    BlockReader blocks;
    for (const IndexBlock& block : blocks.read(segment)) {
      expect(block.offset == end && block.rows != 0 && block.rows <= block.bytes,
             "a block is unsound");
      end += block.bytes;
    }
    expect(input.empty() || end == entry.end, "blocks do not fill their entry");
  } catch (const IndexDamaged&) {
    return;
  }
}

void check_state(std::string_view input) {
  const bool shuffle = take_byte(input) % 2 == 1;
  const Schema schema({{.name = "x", .columns = Slice{}}});
  Epochs epochs(Planner({memory_input("1,2\n3,4\n5,6\n7,8\n9,10\n")}, schema,
                        {.batch_size = 2, .shuffle = shuffle, .threads = 1}));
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
      while (const std::optional<ColumnBatch> batch = epochs.next(*pass)) rows += batch->rows;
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
