#include "scan/pieces.h"

#include <algorithm>

#include "base/threads.h"
#include "decode/errors/explain.h"
#include "detect/layout.h"

namespace rowcast {

void decode_pieces(Engine& engine, std::span<const Piece> pieces, OnError on_error,
                   size_t first_row, Destination& to, const ReportOf& report_of) {
  // Few enough that even a huge batch is interrupted soon.
  constexpr size_t kStep = 4096;
  for (const auto& [chunk, first, count] : pieces) {
    const auto record_at = [&chunk = chunk](size_t i) {
      return chunk->order.empty() ? i : chunk->order[i];
    };
    const Plan* const first_plan = chunk->files[0]->plan.get();
    const bool one_plan = std::ranges::all_of(
        chunk->files, [&](const auto& file) { return file->plan.get() == first_plan; });
    for (size_t at = first; at < first + count;) {
      InterruptCheck::check();
      const Plan& plan = *chunk->file(record_at(at)).plan;
      const size_t limit = std::min(first + count, at + kStep);
      size_t end = one_plan ? limit : at + 1;
      while (end < limit && chunk->file(record_at(end)).plan.get() == &plan) ++end;

      const auto records = std::span(chunk->records.text).subspan(at, end - at);
      const size_t known = to.bad_rows.size();
      engine.decode(plan, records, on_error, first_row, to);
      for (const size_t row : std::span(to.bad_rows).subspan(known)) {
        const size_t record = record_at(at + row - first_row);
        add_error(report_of(row),
                  explain(plan, records[row - first_row],
                          {chunk->file(record).name, chunk->records.lines[record]}));
        if (on_error == OnError::raise) return;
      }
      first_row += end - at;
      at = end;
    }
  }
}

}  // namespace rowcast
