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
// Scattering to an array a column is quick only if it writes whole cache lines.
constexpr size_t kMergedRows = 64;
constexpr size_t kFewestMergedRows = 16;
constexpr size_t kMergedCells = size_t{2} << 20;
constexpr size_t kMergedBytes = size_t{4} << 20;
// A larger array has mostly left a core's share of the cache before it is used.
constexpr size_t kLargestCached = size_t{4} << 20;

// The number kernels decline such words, and the plain path notes the first.
bool may_have_missing_words(const Group& group, const Tuning& tuning, const Kernels* kernels) {
  const Field& field = *group.field;
  return kernels == nullptr || field.na || field.kind != Field::Kind::number ||
         !tuning.missing_word.empty();
}

}  // namespace

void Engine::decode(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                    size_t first_row, Destination& to) {
  plan_ = &plan;
  kernels_ = active_kernels();
  to_ = &to;
  row_ = first_row;
  if (std::exchange(plan_serial_, plan.serial) != plan.serial)
    tunings_.assign(2 * plan.groups.size(), {});
  const Group* digits =
      plan.digit_run && kernels_ != nullptr ? &plan.groups[*plan.digit_run] : nullptr;
  lookahead_ = lines_.list(records, digits != nullptr ? kTileBytes / 4 : kTileBytes);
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
      lookahead_ = lines_.list(records, tile_.bytes());
      lookahead_.spread_over(rows * plan.cells_taken);
    }
    convert_tile(try_digits ? digits : nullptr);
    const bool is_void = !to.misfits.empty() && to.misfits[0].is_unsampled;
    for (size_t row = 0; row < rows && !is_void; ++row) {
      if (bad_[row] != 0) to.bad_rows.push_back(row_ + row);
    }
    row_ += rows;
  }
  if (digits != nullptr) kernels_->flush_stores();
}

size_t Engine::most_rows() const {
  const bool peeling = plan_->digit_run && digit_run_pause_ == 0;
  const size_t width = plan_->shape.width;
  const size_t merged = std::clamp(kMergedCells / width, kFewestMergedRows, kMergedRows);
  return std::max(kTileCells / width, plan_->has_merged_groups || peeling ? merged : 1);
}

std::span<const std::string_view> Engine::as_utf8(std::span<const std::string_view> records) {
  const std::string& encoding = plan_->shape.syntax.encoding;
  return encoding.empty() ? records : transcoder_.convert(records, encoding, kTileBytes, bad_);
}

void Engine::stage(std::span<const std::string_view> records) {
  tile_.start(*plan_, kernels_, plan_->shape.width);
  const size_t most_bytes =
      plan_->has_merged_groups && records.size() <= kMergedRows ? kMergedBytes : kTileBytes;
  tile_.fill(records, most_bytes);
  if (tile_.rows() == 0) {
    bad_[0] = 1;  // It is too long.
    tile_.add("");
  }
  digit_run_pause_ -= std::min(digit_run_pause_, tile_.rows());
}

void Engine::stage_beside_digits(std::span<const std::string_view> records, const Group& digits) {
  tile_.start(*plan_, kernels_, plan_->shape.width - digits.width + 1);
  const size_t stride = digits.width * size_of(digits.field->dtype);
  char* out = values_of(digits, records.size());
  const bool past_cache = digits.fields.size() == 1 && to_->batch_rows * stride >= kLargestCached;
  for (size_t i = 0; i < records.size() && tile_.bytes() < kTileBytes; ++i, out += stride) {
    const std::string_view record = without_line_end(records[i], plan_->grammar());
    const std::string_view upcoming = records[std::min(i + 2, records.size() - 1)];
    const MemoryHints hints{reinterpret_cast<uintptr_t>(upcoming.data()), past_cache};
    prefetch(hints.upcoming + upcoming.size() - 1);
    const std::optional<RecordRemainder> rest =
        record.size() > kLongestRecord
            ? std::nullopt
            : convert_digit_run(record, digits, *plan_, *kernels_, out, hints);
    if (!rest || (rest->had_missing && (!to_->missing.empty() || digits.treatment.lists_nulls))) {
      // One odd record costs one indexed row, and data of another kind is seldom tried again.
      digit_run_pause_ = size_t{1} << std::min<size_t>(2 * digit_run_failures_++, 10);
      return;
    }
    digit_run_failures_ = 0;
    tile_.add(rest->head, rest->tail);
  }
}

void Engine::convert_tile(const Group* digits) {
  if (digits != nullptr) place(*digits);
  tile_.index(bad_);
  to_->had_quotes |= tile_.had_quotes();
  if (plan_->format() != Format::csv && tile_.found().met_unsampled) {
    // The files will be read again, so no record is bad yet.
    to_->misfits.resize(plan_->outputs.size());
    to_->misfits[0].is_unsampled = true;
  }
  const auto cells_of = [&](const Group& group) {
    return tile_.select(digits != nullptr ? group.runs_beside_digits : group.runs, group.width);
  };
  for (size_t i = 0; i < plan_->groups.size(); ++i) {
    const Group& group = plan_->groups[i];
    if (&group == digits) continue;
    Cells cells = cells_of(group);
    cells.lookahead = &lookahead_;
    const Converter::Job job{*plan_, group, kernels_, tunings_[i], to_->text, tile_.is_utf8()};
    if (group.pair_values) {
      convert_pairs(group, cells, job);
    } else if (group.field->list) {
      convert_lists(group, cells, job);
    } else {
      convert_cells(group, cells, job);
    }
  }
  if (to_->missing.empty()) return;
  for (size_t i = 0; i < plan_->groups.size(); ++i) {
    const Group& group = plan_->groups[i];
    const bool fills = group.fill && !group.field->list && !holds_words(*group.field);
    if (&group == digits || !(fills || group.field->list || holds_words(*group.field))) continue;

    count_missing(group, cells_of(group),
                  fills && may_have_missing_words(group, tunings_[i], kernels_));
  }
}

void Engine::count_missing(const Group& group, const Cells& cells, bool with_words) {
  const auto count = [&](size_t first, size_t end) {
    uint32_t missing = 0;
    for (size_t i = first; i < end; ++i) missing += cells.end[i] - cells.before[i] == 1 ? 1 : 0;
    for (size_t i = first; with_words && i < end; ++i) {
      const bool is_word = !cells[i].empty() && (group.numeric_na || !is_digit(cells[i].back()));
      missing += is_word && is_missing(cells[i], *group.field, plan_->grammar()) ? 1 : 0;
    }
    return missing;
  };
  const size_t per_field = group.width / group.fields.size();
  for (size_t row = 0; row < tile_.rows(); ++row) {
    for (size_t i = 0; bad_[row] == 0 && i < group.fields.size(); ++i) {
      const size_t first = row * group.width + i * per_field;
      to_->missing[group.fields[i]] += count(first, first + per_field);
    }
  }
}

void Engine::convert_cells(const Group& group, const Cells& cells, const Converter::Job& job) {
  const Field& field = *group.field;
  char* out = values_of(group, tile_.rows());

  for (const uint32_t cell : converter_.convert(cells, job, out)) {
    uint8_t& bad = bad_[cell / group.width];
    if (!group.widens) {
      bad = 1;
    } else if (bad == 0) {
      add_misfit(group.fields[cell % group.fields.size()], cell / group.width, cells[cell]);
    }
  }
  if (group.treatment.is_undecided) find_values_of_undecided(group, cells);
  if (group.treatment.lists_nulls) list_nulls(group, cells, job.tuning);
  if (field.kind == Field::Kind::hash)
    to_buckets({reinterpret_cast<uint64_t*>(out), cells.count}, field.buckets);
  place(group);
}

void Engine::add_misfit(uint32_t field, size_t row, std::string_view cell) {
  to_->misfits.resize(plan_->outputs.size());
  Misfit& misfit = to_->misfits[field];
  const Evidence evidence = Evidence::of(cell, plan_->shape.syntax.decimal, plan_->schema->na);
  if (evidence.has_words() && !misfit.evidence.has_words() &&
      !is_string(plan_->outputs[field].dtype)) {
    misfit.word = clip(cell, 100);
    misfit.row = row_ + row;
  }
  misfit.evidence.merge(evidence);
}

void Engine::list_nulls(const Group& group, const Cells& cells, const Tuning& tuning) {
  const bool with_words = may_have_missing_words(group, tuning, kernels_);
  constexpr uint32_t kStretch = 32;
  uint32_t* const missing = room_for(missing_, cells.count);
  size_t count = 0;
  for (uint32_t first = 0; first < cells.count; first += kStretch) {
    const uint32_t* const before = cells.before + first;
    const uint32_t* const end = cells.end + first;
    uint32_t may_have_any = with_words ? 1 : 0;
    for (size_t i = 0; i < kStretch; ++i) may_have_any |= end[i] - before[i] == 1 ? 1 : 0;
    for (uint32_t i = first;
         may_have_any != 0 && i < std::min<size_t>(first + kStretch, cells.count); ++i) {
      missing[count] = i;
      count +=
          (with_words ? is_missing_number(cells[i], group, plan_->grammar()) : cells[i].empty())
              ? 1
              : 0;
    }
  }
  if (count != 0) to_->nulls.resize(plan_->outputs.size());
  const auto fields = static_cast<uint32_t>(group.fields.size());
  const size_t first_place = row_ * (group.width / fields);
  for (const uint32_t cell : std::span(missing, count))
    to_->nulls[group.fields[cell % fields]].push_back(first_place + cell / fields);
}

void Engine::find_values_of_undecided(const Group& group, const Cells& cells) {
  std::string_view missing;
  for (size_t row = 0; row < tile_.rows(); ++row) {
    if (cells[row] == missing || bad_[row] != 0) continue;
    if (is_missing(strip_spaces(cells[row]), plan_->schema->na)) {
      missing = cells[row];
    } else {
      add_misfit(group.fields[0], row, cells[row]);
    }
  }
}

char* Engine::values_of(const Group& group, size_t rows) {
  if (group.fields.size() > 1)
    return reinterpret_cast<char*>(room_for(values_, rows * group.width));
  return to_->rows[group.fields[0]] + row_ * row_bytes(plan_->outputs[group.fields[0]]);
}

void Engine::place(const Group& group) {
  if (group.fields.size() > 1) scatter(values_.data(), tile_.rows(), group, to_->rows, row_);
}

}  // namespace rowcast
