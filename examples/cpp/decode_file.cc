// Reads files in batches with the C++ API, and counts their rows and clicks.
//
//   decode_file FILE...
//
// The files are in Criteo's format: a label, 13 counts and 26 categories, separated by tabs.
#include <rowcast/read.h>

#include <iostream>

int main(int argc, char** argv) try {
  using rowcast::Field;
  const rowcast::Schema schema({
      {.name = "label", .columns = rowcast::Column(0), .dtype = rowcast::DType::int32},
      {.name = "counts", .columns = rowcast::Slice{1, 14}, .default_value = 0.0},
      {.name = "ids",
       .kind = Field::Kind::hash,
       .columns = rowcast::Slice{14},
       .buckets = {1 << 20}},
  });
  rowcast::Reader reader({argv + 1, argv + argc}, schema, {.batch_size = 4096});
  size_t rows = 0;
  size_t clicks = 0;
  while (const std::optional<rowcast::Batch> batch = reader.next()) {
    rows += batch->rows;
    for (const int32_t label : batch->values<int32_t>("label")) clicks += label;
  }
  std::cout << rows << " rows, " << clicks << " clicks\n";
} catch (const rowcast::DecodeError& error) {
  std::cerr << "bad record: " << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
