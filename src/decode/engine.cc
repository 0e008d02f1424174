#include "decode/engine.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "decode/convert/digit_run.h"
#include "decode/convert/scatter.h"
#include "decode/scalar/numbers.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// Text, offsets and values of a tile stay in the first two levels of cache.
constexpr size_t kTileBytes = size_t{24} << 10;
constexpr size_t kTileCells = 4096;
// Scattering into one array per column is fast only if it writes whole cache lines.
constexpr size_t kMergedRows = 64;
constexpr size_t kFewestMergedRows = 16;
constexpr size_t kMergedCells = size_t{2} << 20;
constexpr size_t kMergedBytes = size_t{4} << 20;
// Use larger tiles when each one calls Python, since a call costs more than the cache misses.
constexpr size_t kBytesForPython = size_t{128} << 10;
// A larger output is mostly evicted before it is used, so writing it through the cache is a waste.
constexpr size_t kLargestCached = size_t{4} << 20;
// Scratch memory for a larger tile is not kept for later ones.
constexpr size_t kHugeTile = 2 * kMergedBytes;

// Whether some cell may be a missing word such as "NA". The number kernels decline such words, and
// the plain path then records one in `tuning`.
bool may_have_missing_words(const Group& group, const Tuning& tuning, const Kernels* kernels) {
  const Field& field = *group.field;
  return !holds_words(field) && (kernels == nullptr || field.na ||
                                 field.kind != Field::Kind::number || !tuning.missing_word.empty());
}

}  // namespace

void Engine::begin(const Plan& plan, const Kernels* kernels, size_t first_row, Destination& to) {
  std::tie(plan_, kernels_, row_, to_) = std::tuple(&plan, kernels, first_row, &to);
  if (std::exchange(plan_serial_, plan.serial) != plan.serial)
    tunings_.assign(2 * plan.groups.size(), {});
}

bool Engine::decode(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                    size_t first_row, Destination& to, Inspector* inspector,
                    const PositionOf& position_of) {
  begin(plan, active_kernels(), first_row, to);
  std::tie(inspector_, position_of_) = std::pair(inspector, &position_of);
  bool had_quotes = false;
  size_t largest = 0;
  const Group* digits =
      plan.digit_run && kernels_ != nullptr ? &plan.groups[*plan.digit_run] : nullptr;
  lookahead_ = cache_lines_.list(records, digits != nullptr ? kTileBytes / 4 : kTileBytes);
  while (!records.empty() && (on_error != OnError::raise || to.bad_rows.empty())) {
    lookahead_.fetch(SIZE_MAX);
    const size_t most = std::min(records.size(), most_rows());
    bad_.assign(most, 0);
    const bool try_digits = digits != nullptr && digit_run_pause_ == 0;
    if (try_digits) {
      stage_beside_digits(as_utf8(records.first(most)), *digits);
    } else {
      stage(as_utf8(records.first(digits != nullptr ? std::min(most, digit_run_pause_) : most)));
    }
    const size_t rows = tile_.rows();
    if (rows == 0) continue;
    records = records.subspan(rows);
    if (!try_digits) {
      lookahead_ = cache_lines_.list(records, tile_.size);
      lookahead_.spread_over(rows * plan.cells_taken);
    }
    convert_tile(try_digits ? digits : nullptr);
    had_quotes |= tile_.found.had_quotes;
    largest = std::max<size_t>(largest, tile_.size);
    const bool will_reread = inspector != nullptr && inspector->met_unsampled;
    for (size_t row = 0; row < rows && !will_reread; ++row) {
      if (bad_[row] != 0) to.bad_rows.push_back(row_ + row);
    }
    row_ += rows;
  }
  if (digits != nullptr) kernels_->flush_stores();
  largest_tile_ = std::max(largest_tile_, largest);
  if (largest < largest_tile_ / 16) shed_scratch();
  return had_quotes;
}

void Engine::shed_scratch() {
  if (largest_tile_ > kHugeTile) *this = Engine();
}

std::optional<BadCell> Engine::find_bad_cell(const Plan& plan, std::string_view record,
                                             bool may_be_header, RecordPosition place) {
  const PositionOf position_of = [&](size_t /*row*/) { return place; };
  position_of_ = &position_of;
  BatchBuilder builder(plan.outputs, OnError::raise);
  builder.reserve(1);
  Destination to = builder.destination(0);
  begin(plan, nullptr, 0, to);
  std::tie(explains_, may_be_header_) = std::pair(true, may_be_header);
  bad_.assign(1, 0);
  tile_.start(plan, nullptr, plan.tile_width());
  tile_.add(record);
  convert_tile(nullptr);
  position_of_ = nullptr;
  return std::exchange(bad_cell_, std::nullopt);
}

size_t Engine::most_rows() const {
  const bool tries_digit_run = plan_->digit_run && digit_run_pause_ == 0;
  const size_t width = plan_->shape.width;
  const size_t merged = std::clamp(kMergedCells / width, kFewestMergedRows, kMergedRows);
  return std::max(kTileCells / width, plan_->has_merged_groups || tries_digit_run ? merged : 1);
}

std::span<const std::string_view> Engine::as_utf8(std::span<const std::string_view> records) {
  const std::string& encoding = plan_->shape.syntax.encoding;
  return encoding.empty() ? records : transcoder_.convert(records, encoding, kTileBytes, bad_);
}

void Engine::stage(std::span<const std::string_view> records) {
  tile_.start(*plan_, kernels_, plan_->tile_width());
  const size_t most_bytes = plan_->has_merged_groups && records.size() <= kMergedRows ? kMergedBytes
                            : plan_->calls_python ? kBytesForPython
                                                  : kTileBytes;
  tile_.fill(records, most_bytes);
  if (tile_.rows() == 0) {
    bad_[0] = 1;  // The record is too long.
    tile_.add("");
  }
  digit_run_pause_ -= std::min(digit_run_pause_, tile_.rows());
}

void Engine::stage_beside_digits(std::span<const std::string_view> records, const Group& digits) {
  tile_.start(*plan_, kernels_, plan_->shape.width - digits.width + 1);
  const size_t stride = digits.width * size_of(digits.field->dtype);
  char* out = values_of(digits, records.size());
  const bool past_cache = digits.fields.size() == 1 && to_->batch_rows * stride >= kLargestCached;
  const bool needs_gaps =
      digits.treatment.has_nulls || (inspector_ != nullptr && inspector_->wants_cells(digits));
  for (size_t i = 0; i < records.size() && tile_.size < kTileBytes; ++i, out += stride) {
    const std::string_view record = without_line_end(records[i], plan_->grammar());
    const std::string_view upcoming = records[std::min(i + 2, records.size() - 1)];
    const MemoryHints hints{reinterpret_cast<uintptr_t>(upcoming.data()), past_cache};
    prefetch(hints.upcoming + upcoming.size() - 1);
    const std::optional<RecordRemainder> rest =
        record.size() > kLongestRecord
            ? std::nullopt
            : convert_digit_run(record, digits, *plan_, *kernels_, out, hints);
    if (!rest || (rest->had_missing && needs_gaps)) {
      // Back off exponentially: one odd record sends one row to the indexed path, and data that
      // never suits is seldom retried.
      digit_run_pause_ = size_t{1} << std::min<size_t>(2 * digit_run_failures_++, 10);
      return;
    }
    digit_run_failures_ = 0;
    tile_.add(rest->head, rest->tail);
  }
}

void Engine::convert_tile(const Group* digits) {
  if (digits != nullptr) scatter_merged(*digits);
  tile_.index(bad_);
  if (explains_ && bad_[0] != 0) return;
  if (inspector_ != nullptr) inspector_->met_unsampled |= tile_.found.met_unsampled;
  const auto cells_of = [&](const Group& group) {
    const Cells own =
        tile_.select(digits != nullptr ? group.runs_beside_digits : group.runs, group.width);
    return group.path_columns.empty() ? own : path_cells_.fill(own, group, row_, *position_of_);
  };
  for (size_t i = 0; i < plan_->groups.size(); ++i) {
    const Group& group = plan_->groups[i];
    if (&group == digits) continue;
    Cells cells = cells_of(group);
    cells.lookahead = &lookahead_;
    const Conversion with{.plan = *plan_,
                          .group = group,
                          .kernels = kernels_,
                          .tuning = tunings_[i],
                          .scratch = scratch_,
                          .failed = failed_,
                          .text = to_->text ? &to_->text[group.fields[0]] : nullptr,
                          .known_utf8 = tile_.found.is_utf8 && group.path_columns.empty(),
                          .may_be_header = may_be_header_};
    if (group.tokenizer != nullptr) {
      convert_tokens(group, cells, with);
    } else if (group.pair_values) {
      convert_pairs(group, cells, with);
    } else if (group.field->list) {
      convert_lists(group, cells, with);
    } else {
      convert_cells(group, cells, with);
    }
  }
  for (size_t i = 0; inspector_ != nullptr && i < plan_->groups.size(); ++i) {
    const Group& group = plan_->groups[i];
    if (&group == digits || !inspector_->wants_cells(group)) continue;
    inspector_->look_at_cells({*plan_, group, cells_of(group), row_,
                               std::span(bad_).first(tile_.rows()),
                               may_have_missing_words(group, tunings_[i], kernels_)});
  }
}

void Engine::convert(const Cells& cells, const Conversion& with, char* out) {
  failed_.clear();
  kind_of(*with.group.field).convert(cells, with, out);
}

void Engine::convert_cells(const Group& group, const Cells& cells, const Conversion& with) {
  convert(cells, with, values_of(group, tile_.rows()));
  for (const uint32_t cell : failed_) {
    if (!widens_for(group, cell, cells[cell]))
      reject(group, cell, [&] { return explain_cell(cells[cell], with); });
  }
  scatter_merged(group);
  if (!group.treatment.has_nulls) return;
  const auto fields = static_cast<uint32_t>(group.fields.size());
  const size_t first = (row_ - to_->first_row) * (group.width / fields);
  const std::span<const uint64_t> nulls = find_nulls(cells, with);
  if (nulls.empty()) return;
  if (fields == 1) return set_bits(to_->level(group.fields[0], 0).nulls, first, nulls);
  const size_t words = tile_.rows() / 64 + 1;
  field_nulls_.assign(fields * words, 0);
  for_each_bit(nulls, [&](uint32_t cell) {
    const uint32_t row = cell / fields;
    field_nulls_[cell % fields * words + row / 64] |= uint64_t{1} << row % 64;
  });
  for (size_t i = 0; i < fields; ++i) {
    const std::span own = std::span(field_nulls_).subspan(i * words, words);
    if (std::ranges::any_of(own, std::identity()))
      set_bits(to_->level(group.fields[i], 0).nulls, first, own);
  }
}

bool Engine::widens_for(const Group& group, size_t cell, std::string_view text) {
  const size_t row = cell / group.width;
  if (plan_->schema->is_final) return false;
  if (group.widens && inspector_ != nullptr && bad_[row] == 0)
    inspector_->add_misfit(*plan_, group.fields[cell % group.fields.size()], row_ + row, text);
  return group.widens;
}

void Engine::note_problem(const Group& group, size_t cell, Problem problem) {
  const uint32_t field = group.fields[cell % group.fields.size()];
  const uint32_t column = plan_->positions[field][cell / group.fields.size()];
  problem.detail = concat("field ", shown(plan_->schema->fields[field].name), ' ', problem.detail);
  if (plan_->schema->chooses_rows && !problem.text.empty())
    problem.detail +=
        "; rows are chosen by this value, so check that it is compared with one of its type: a "
        "number, a string, True or False, or a date";
  if (!bad_cell_ || column < bad_cell_->column) bad_cell_ = {field, column, std::move(problem)};
}

std::span<const uint64_t> Engine::find_nulls(const Cells& cells, const Conversion& with) {
  const Group& group = with.group;
  std::span bits(room_for(nulls_, cells.count / 64 + 1), cells.count / 64 + 1);
  if (const bool has_words = may_have_missing_words(group, with.tuning, kernels_);
      has_words || kernels_ == nullptr) {
    std::ranges::fill(bits, 0);
    for (size_t i = 0; i < cells.count; ++i) {
      const bool is_null =
          has_words ? is_missing_number(cells[i], group, plan_->grammar()) : cells[i].empty();
      bits[i / 64] |= uint64_t{is_null} << i % 64;
    }
  } else {
    kernels_->mark_empty(cells, bits.data());
    bits.back() &= (uint64_t{1} << cells.count % 64) - 1;
  }
  // An empty JSON string is not null. The quote in front of the cell tells them apart.
  if (holds_words(*group.field) && plan_->paths)
    for_each_bit(bits, [&](size_t i) {
      bits[i / 64] ^= uint64_t{cells.text[cells.before[i]] == '"'} << i % 64;
    });
  while (!bits.empty() && bits.back() == 0) bits = bits.first(bits.size() - 1);
  return bits;
}

char* Engine::values_of(const Group& group, size_t rows) {
  if (group.fields.size() > 1)
    return reinterpret_cast<char*>(room_for(values_, rows * group.width));
  return to_->rows[group.fields[0]] + row_ * row_bytes((*plan_->outputs)[group.fields[0]]);
}

void Engine::scatter_merged(const Group& group) {
  if (group.fields.size() > 1) scatter(values_.data(), tile_.rows(), group, to_->rows, row_);
}

}  // namespace rowcast
