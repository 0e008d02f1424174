// Times the kernels alone, on tiles that are in the cache. Prints ns per cell for each SIMD target.
#include "decode/kernels.h"

#include <chrono>
#include <cstdio>
#include <functional>
#include <random>

#include "decode/tile.h"

namespace rowcast {
namespace {

constexpr uint32_t kWidth = 40;
// Use more tiles than a branch predictor can learn.
constexpr size_t kTiles = 8;

struct Style {
  const char* name;
  const char* format;
  double scale;
  size_t rung;
};

double nanoseconds(const std::function<void(size_t)>& run) {
  std::chrono::duration<double, std::nano> best(1e9);
  for (int round = 0; round < 400; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t tile = 0; tile < kTiles; ++tile) run(tile);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

void time_style(const Kernels& kernels, const Style& style) {
  const Schema schema({{.name = "x", .columns = Slice()}}, {.width = kWidth});
  const Plan plan(SchemaData::of(schema), {.width = kWidth});
  std::mt19937 engine(0);
  std::normal_distribution<double> normal(0, style.scale);
  std::vector<Tile> tiles(kTiles);
  std::vector<Cells> cells;
  std::vector<uint8_t> bad(4096);
  double count = 0;
  for (Tile& tile : tiles) {
    tile.start(plan, &kernels, kWidth);
    while (tile.size < 16'000) {
      std::string record;
      for (uint32_t i = 0; i < kWidth; ++i, ++count) {
        std::array<char, 40> cell{};
        std::snprintf(cell.data(), cell.size(), style.format,
                      style.rung == 0 ? std::abs(normal(engine)) : normal(engine));
        (record += i == 0 ? "" : ",") += cell.data();
      }
      tile.add(record);
    }
    tile.index(bad);
    cells.push_back(tile.select(plan.groups[0].runs, kWidth));
  }
  std::vector<uint64_t> out(16'000);
  std::vector<uint32_t> found(2 * out.size());
  const auto converting = [&](Ladder ladder) {
    const NumberKernel kernel = ladder[std::min(style.rung, ladder.size() - 1)];
    return nanoseconds([&](size_t i) { kernel(cells[i], {}, out.data(), found.data()); });
  };
  const double framing = nanoseconds([&](size_t i) {
    kernels.find_line_ends(cells[i].text, tiles[i].size, {}, found.data(), out.size());
  });
  std::printf("| %s | %s | %.2f | %.2f | %.2f | %.2f | %.2f |\n", std::string(kernels.name).c_str(),
              style.name, framing / count,
              nanoseconds([&](size_t i) { tiles[i].index(bad); }) / count,
              converting(kernels.float32) / count, converting(kernels.float64) / count,
              nanoseconds([&](size_t i) { kernels.fingerprints(cells[i], out.data()); }) / count);
}

}  // namespace
}  // namespace rowcast

int main() {
  using namespace rowcast;
  std::puts(
      "| target | cells | line ends | delimiters | float32 | float64 | hash "
      "|\n|---|---|---|---|---|---|---|");
  for (const Kernels* kernels : available_kernels()) {
    for (const Style& style : {Style{"small integers", "%.0f", 9, 0},
                               {"%.3f", "%.3f", 1, 1},
                               {"%.6g", "%.6g", 9, 2},
                               {"%.12g", "%.12g", 9, 3},
                               {"%.17g", "%.17g", 9, 4},
                               {"%.18e", "%.18e", 1, 5}}) {
      if (kernels != nullptr) time_style(*kernels, style);
    }
  }
}
