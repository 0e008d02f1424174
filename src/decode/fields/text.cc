// Text: cells as they are written.
#include "decode/fields/conversion.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

// `cells` is passed by value, so the compiler need not reload it after each store of bytes.
void write_views(const Cells cells, TextStore& store, TextView* out) {
  constexpr size_t kAtOnce = 1024;
  // Most cells get a fixed-size copy, which avoids a call to memcpy and its branches.
  constexpr size_t kUsual = 64;
  std::array<uint32_t, kAtOnce> long_cells;
  for (size_t first = 0; first < cells.count; first += kAtOnce) {
    size_t count = 0;
    for (size_t i = first; i < std::min(first + kAtOnce, cells.count); ++i) {
      const std::string_view cell = cells[i];
      prefetch_to_write(reinterpret_cast<uintptr_t>(out + i) + 1024);
      out[i].set(cell);
      long_cells[count] = static_cast<uint32_t>(i);
      count += cell.size() > TextView::kLongestInline ? 1 : 0;
    }
    size_t bytes = 0;
    for (const uint32_t i : std::span(long_cells).first(count)) bytes += out[i].size;
    const auto [start, place] = store.allocate(bytes);
    size_t done = 0;
    for (const uint32_t i : std::span(long_cells).first(count)) {
      const std::string_view cell = cells[i];
      prefetch_to_write(reinterpret_cast<uintptr_t>(start + done) + 1024);
      out[i].rest = place + (done << 32);
      if (cell.size() <= kUsual && done + kUsual <= bytes) {
        std::memcpy(start + done, cell.data(), kUsual);
      } else {
        std::memcpy(start + done, cell.data(), cell.size());
      }
      done += cell.size();
    }
  }
}

void convert_text(const Cells& cells, const Conversion& with, char* out) {
  const Field& field = *with.group.field;
  const Grammar grammar = with.plan.grammar();
  auto* const views = reinterpret_cast<TextView*>(out);
  write_views(cells, *with.text, views);
  if (!is_tensorflow(grammar)) {
    for (uint32_t i = 0; !with.known_utf8 && field.dtype == DType::text && i < cells.count; ++i) {
      if (!is_utf8(cells[i])) with.failed.push_back(i);
    }
    return;
  }
  const auto* fill = field.default_value ? &std::get<std::string>(*field.default_value) : nullptr;
  if (fill != nullptr && fill->empty() && !field.na) return;
  const TextView filled = with.text->add(fill != nullptr ? *fill : "");
  for (uint32_t i = 0; i < cells.count; ++i) {
    if (!is_missing(cells[i], field, grammar)) continue;
    views[i] = filled;
    if (fill == nullptr) with.failed.push_back(i);
  }
}

Problem explain_text(std::string_view cell, const Conversion& with) {
  if (is_tensorflow(with.plan.grammar())) return {"missing value"};
  return {
      "not UTF-8",
      concat(
          "expected UTF-8 text, found ", shown(cell),
          R"(; set encoding= to the file's ("latin-1", "cp1252", "gbk"), or read the column as bytes)")};
}

}  // namespace

const FieldKind kTextKind = {.name = "text",
                             .holds = FieldKind::Holds::words,
                             .usual_dtype = DType::text,
                             .chooses_dtype = true,
                             .convert = convert_text,
                             .explain = explain_text};

}  // namespace rowcast
