// Text: cells as they are written.
#include "decode/fields/conversion.h"
#include "decode/scalar/numbers.h"

namespace rowcast {
namespace {

// `cells` is a copy, which need not be loaded again after each store of bytes.
void write_views(const Cells cells, TextStore& store, TextView* out) {
  uint32_t long_bytes = 0;
  for (size_t i = 0; i < cells.count; ++i) {
    const uint32_t size = cells.end[i] - cells.before[i] - 1;
    long_bytes += size > TextView::kLongestInline ? size : 0;
  }
  if (long_bytes == 0) {
    for (size_t i = 0; i < cells.count; ++i) out[i] = TextView::of(cells[i], 0);
    return;
  }
  const auto [start, place] = store.allocate(long_bytes);
  // One size of copy for most cells saves a call and its branches.
  constexpr size_t kUsual = 64;
  for (size_t i = 0, done = 0; i < cells.count; ++i) {
    const std::string_view cell = cells[i];
    const size_t kept = cell.size() & (0 - size_t{cell.size() > TextView::kLongestInline});
    out[i] = TextView::of(cell, place + (done << 32));
    if (kept <= kUsual && done + kUsual <= long_bytes) {
      std::memcpy(start + done, cell.data(), kUsual);
    } else {
      std::memcpy(start + done, cell.data(), kept);
    }
    done += kept;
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
      concat("expected UTF-8 text, found ", shown(cell),
             R"(; set encoding= to the file's ("latin-1", "cp1252", "gbk"), or use dtype=bytes)")};
}

}  // namespace

const FieldKind kTextKind = {.name = "text",
                             .holds = FieldKind::Holds::words,
                             .usual_dtype = DType::text,
                             .chooses_dtype = true,
                             .convert = convert_text,
                             .explain = explain_text};

}  // namespace rowcast
