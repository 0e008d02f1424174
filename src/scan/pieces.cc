#include "scan/pieces.h"

#include <algorithm>

#include "base/interrupts.h"
#include "choose/row_judge.h"
#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "detect/doubts.h"

namespace rowcast {

namespace {

// Offsets `more` by `first_row`, and merges it into `known`. Only the new rows stay in `more`.
void add_bad_rows(std::vector<size_t>& known, std::vector<size_t>& more, size_t first_row) {
  for (size_t& row : more) row += first_row;
  std::erase_if(more, [&](size_t row) { return std::ranges::binary_search(known, row); });
  const auto added = known.insert(known.end(), more.begin(), more.end());
  std::ranges::inplace_merge(known, added);
}

}  // namespace

void decode_pieces(Engine& engine, std::span<const Piece> pieces, OnError on_error, Destination& to,
                   Inspector* inspector, const ReportOf& report_of) {
  size_t first_row = to.first_row;
  // Decode this many records between interrupt checks, so that even a huge batch stops soon.
  constexpr size_t kStep = 4096;
  PooledVector<std::string_view> shuffled;
  for (const Piece& piece : pieces) {
    const Chunk& chunk = *piece.chunk;
    const auto record_at = [&](size_t i) { return chunk.order.empty() ? i : chunk.order[i]; };
    const size_t last = piece.first_record() + piece.records();
    for (size_t at = piece.first_record(); at < last;) {
      InterruptCheck::check();
      const FileLayout& first = chunk.file(record_at(at));
      const Plan& plan = *first.shared_plan;
      const auto is_alike = [&](const FileLayout& file) {
        return file.shared_plan.get() == &plan &&
               (!chunk.has_unreadable || file.judging_plan == first.judging_plan);
      };
      const size_t limit = std::min(last, at + kStep);
      size_t end = chunk.has_one_plan && !chunk.has_unreadable ? limit : at + 1;
      while (end < limit && is_alike(chunk.file(record_at(end)))) ++end;

      auto records = std::span(chunk.records.text).subspan(at, end - at);
      if (!chunk.order.empty()) {
        shuffled.resize(records.size());
        for (size_t i = at; i < end; ++i) shuffled[i - at] = chunk.records.text[chunk.order[i]];
        records = shuffled;
      }
      const size_t known = to.bad_rows.size();

      const auto place_of = [&](size_t row) {
        const size_t record = record_at(at + row - first_row);
        const FileLayout& file = chunk.file(record);
        return RecordPosition{file.name, chunk.line_of(record), file.path_values};
      };
      if (inspector != nullptr) inspector->position_of = place_of;
      const bool had_quotes =
          engine.decode(plan, records, on_error, first_row, to, inspector, std::cref(place_of));
      if (to.unlabelled != 0) report_of(first_row).unlabelled += std::exchange(to.unlabelled, 0);
      std::vector<size_t> unreadable;
      if (chunk.has_unreadable) {
        unreadable = find_unreadable(engine, *first.judging_plan, records,
                                     [&](size_t i) { return place_of(first_row + i); });
        add_bad_rows(to.bad_rows, unreadable, first_row);
      }
      const bool doubts_quotes =
          had_quotes && !plan.schema->dialect.quote && !is_tensorflow(plan.grammar());
      for (size_t i = 0; doubts_quotes && i < records.size(); ++i) {
        const size_t record = record_at(at + i);
        const auto& lines = chunk.records.lines;
        const bool is_one_line = chunk.files.size() == 1 && record + 1 < lines.size() &&
                                 lines[record + 1] == lines[record] + 1;
        if (is_one_line || !joins_rows(records[i], plan.shape, plan.numbers)) continue;
        const FileLayout& file = chunk.file(record);
        file.notices->post(file.index, file.name,
                           joined_rows_notice(place_of(first_row + i).line, records[i]));
        break;
      }
      for (const size_t row : std::span(to.bad_rows).subspan(known)) {
        const std::string_view record = records[row - first_row];
        const FileLayout& file = chunk.file(record_at(at + row - first_row));
        const bool is_unreadable = std::ranges::binary_search(unreadable, row);
        RecordPosition place = place_of(row);
        place.line = file.line_in_file(place.line);
        BadRecord error = explain(is_unreadable ? *file.judging_plan : *file.plan, record, place);
        const auto may_hide_records = plan.format().may_hide_records;
        if (on_error != OnError::raise && may_hide_records != nullptr && may_hide_records(record)) {
          error.message +=
              "; a document that is not valid JSON may hide other records, so none is skipped";
          throw DecodeError(std::move(error));
        }
        add_error(report_of(row), std::move(error));
        if (on_error == OnError::raise) return;
      }
      first_row += end - at;
      at = end;
    }
  }
}

}  // namespace rowcast
