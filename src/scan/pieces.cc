#include "scan/pieces.h"

#include <algorithm>

#include "base/interrupts.h"
#include "decode/errors/explain.h"
#include "detect/layout.h"

namespace rowcast {

void decode_pieces(Engine& engine, std::span<const Piece> pieces, OnError on_error,
                   size_t first_row, Destination& to, const ReportOf& report_of) {
  // Few enough that even a huge batch is interrupted soon.
  constexpr size_t kStep = 4096;
  PooledVector<std::string_view> shuffled;
  for (const Piece& piece : pieces) {
    const Chunk& chunk = *piece.chunk;
    const auto record_at = [&](size_t i) { return chunk.order.empty() ? i : chunk.order[i]; };
    for (size_t at = piece.first; at < piece.first + piece.count;) {
      InterruptCheck::check();
      const Plan& plan = *chunk.file(record_at(at)).plan;
      const size_t limit = std::min(piece.first + piece.count, at + kStep);
      size_t end = chunk.has_one_plan ? limit : at + 1;
      while (end < limit && chunk.file(record_at(end)).plan.get() == &plan) ++end;

      auto records = std::span(chunk.records.text).subspan(at, end - at);
      if (!chunk.order.empty()) {
        shuffled.resize(records.size());
        for (size_t i = at; i < end; ++i) shuffled[i - at] = chunk.records.text[chunk.order[i]];
        records = shuffled;
      }
      const size_t known = to.bad_rows.size();
      engine.decode(plan, records, on_error, first_row, to);
      for (const size_t row : std::span(to.bad_rows).subspan(known)) {
        const size_t record = record_at(at + row - first_row);
        add_error(report_of(row), explain(plan, records[row - first_row],
                                          {chunk.file(record).name, chunk.line_of(record)}));
        if (on_error == OnError::raise) return;
      }
      first_row += end - at;
      at = end;
    }
  }
}

}  // namespace rowcast
