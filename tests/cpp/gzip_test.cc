#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "base/text.h"
#include "io/decompress.h"

namespace rowcast::testing {
namespace {

using Point = std::tuple<uint64_t, uint64_t, uint32_t, uint32_t, std::string>;

Bytef* bytes_of(const std::string& text) {
  return reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
}

// With blocks of every kind and size, empty ones too.
std::string in_random_blocks(const std::string& text, size_t longest, std::mt19937& random) {
  std::string packed(12 * text.size() + 1024, '\0');
  z_stream stream{.next_in = bytes_of(text),
                  .next_out = bytes_of(packed),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  while (stream.total_in < text.size()) {
    deflateParams(&stream, random() % 5 == 0 ? 0 : 1, random() % 5 == 0 ? Z_FIXED : 0);
    stream.avail_in = std::min<size_t>(1 + random() % longest, text.size() - stream.total_in);
    deflate(&stream, std::array{Z_BLOCK, Z_SYNC_FLUSH, Z_PARTIAL_FLUSH}.at(random() % 3));
  }
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

// By zlib, which stops at the end of every block.
std::vector<Point> expected_points(const std::string& packed, size_t size, size_t spacing) {
  std::string text(size, 0);
  std::vector<Point> points;
  z_stream stream{.next_in = bytes_of(packed),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(text.data()),
                  .avail_out = static_cast<uInt>(text.size())};
  inflateInit2(&stream, 16 + MAX_WBITS);
  for (size_t last = 0; ::inflate(&stream, Z_BLOCK) == Z_OK;) {
    const size_t at = stream.total_out;
    if ((stream.data_type & 192) != 128 || at / spacing == last / spacing) continue;
    const size_t window = std::min<size_t>(last = at, 32768);
    points.emplace_back(at, 8 * stream.total_in - (stream.data_type & 63), stream.adler, at,
                        text.substr(at - window, window));
  }
  inflateEnd(&stream);
  return points;
}

class RandomReads : public ByteSource {
 public:
  RandomReads(std::string_view bytes, size_t longest, std::mt19937& random)
      : bytes_(bytes), longest_(longest), random_(random) {}

  size_t read(char* to, size_t size) override {
    const size_t count = bytes_.copy(to, std::min<size_t>(size, 1 + random_() % longest_));
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
  size_t longest_;
  std::mt19937& random_;
};

// The shuffled order depends on them, so they must be the same with any library.
TEST(Gzip, SeekPointsAreTheFirstBlockEndsInEachSpan) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  size_t points = 0;
  for (size_t round = 0; round < 24; ++round) {
    const size_t spacing = std::array{100, 5'000, 200'000}.at(round % 3);
    std::string text;
    while (text.size() < 5 * spacing + 40'000)
      text += random() % 50 == 0 ? std::string(random() % 3000, 'x') : concat(random() % 9999, ',');
    const std::string packed = in_random_blocks(text, round % 2 == 0 ? spacing : 30, random);
    std::vector<Point> found;
    const auto note = [&](const SeekPoint& point) {
      found.emplace_back(point.text, point.bit, point.crc, point.size, point.window);
    };
    const auto source =
        decompress(std::make_unique<RandomReads>(packed, round % 4 < 2 ? 20 : 99'999, random),
                   Compression::gzip, "a.gz", {.found = note, .spacing = spacing});
    std::string inflated(text.size() + 1, '\0');
    size_t size = 0;
    for (size_t more = 1; more != 0; size += more) {
      more = source->read(
          &inflated[size],
          std::min<size_t>(1 + random() % (round < 12 ? 300'000 : 300), inflated.size() - size));
    }
    ASSERT_TRUE(inflated.substr(0, size) == text) << round;
    ASSERT_TRUE(found == expected_points(packed, text.size(), spacing)) << round;
    points += found.size();
  }
  EXPECT_GT(points, 1000);
}

}  // namespace
}  // namespace rowcast::testing
