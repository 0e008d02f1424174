#include "decode/convert/converter.h"

#include <cstring>

#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "decode/scalar/times.h"

namespace rowcast {
namespace {

void hash_cells(const Cells& cells, const Kernels* kernels, uint64_t* out) {
  if (kernels != nullptr) return kernels->fingerprints(cells, out);
  for (size_t i = 0; i < cells.count; ++i) out[i] = fingerprint(cells[i]);
}

void fill_by_column(const Cells& cells, const Converter::Job& job, char* out) {
  const Group& group = job.group;
  const size_t size = size_of(group.field->dtype);
  for (size_t i = 0; i < cells.count; ++i) {
    if (is_missing_number(cells[i], group, job.plan.grammar()))
      copy_element(out + i * size, &group.fills[i % group.width], size);
  }
}

}  // namespace

bool is_missing_number(std::string_view cell, const Group& group, Grammar grammar) {
  return cell.empty() ||
         ((group.numeric_na || !is_digit(cell.back())) && is_missing(cell, *group.field, grammar));
}

bool is_valid_text(std::string_view cell, const Field& field, Grammar grammar) {
  if (is_tensorflow(grammar)) return field.default_value || !is_missing(cell, field, grammar);
  return field.dtype == DType::bytes || is_utf8(cell);
}

std::optional<std::string_view> packed_text(std::string_view cell, const Field& field) {
  cell = strip_spaces(cell);
  return cell.size() == field.digits ? std::optional(cell) : std::nullopt;
}

std::span<const uint32_t> Converter::convert(const Cells& cells, const Job& job, char* out) {
  failed_.clear();
  switch (job.group.field->kind) {
    case Field::Kind::number:
      numbers_.convert(cells, job.group, job.plan, job.kernels, job.tuning, out, failed_);
      if (!job.group.fills.empty()) fill_by_column(cells, job, out);
      break;
    case Field::Kind::time:
      convert_times(cells, job, reinterpret_cast<int64_t*>(out));
      break;
    case Field::Kind::lookup:
      look_up_values(cells, job, out);
      break;
    case Field::Kind::digits:
      convert_digits(cells, job, out);
      break;
    case Field::Kind::text:
      job.group.treatment.makes_views
          ? convert_views(cells, job, reinterpret_cast<TextView*>(out))
          : convert_text(cells, job, reinterpret_cast<std::string_view*>(out));
      break;
    case Field::Kind::hash:
      hash_cells(cells, job.kernels, reinterpret_cast<uint64_t*>(out));
      break;
    case Field::Kind::vocab:
      look_up(cells, job, reinterpret_cast<uint64_t*>(out));
      break;
  }
  return failed_;
}

void Converter::convert_digits(const Cells& cells, const Job& job, char* out) {
  const Field& field = *job.group.field;
  const size_t size = size_of(field.dtype);
  for (uint32_t i = 0; i < cells.count; ++i, out += field.digits * size) {
    const std::string_view digits = packed_text(cells[i], field).value_or("");
    size_t done = 0;
    if (job.kernels != nullptr) {
      done = job.kernels->packed_digits(digits.data(), digits.size(), field.dtype, out);
    }
    for (; done < digits.size(); ++done) {
      const ParsedNumber digit =
          parse_number(digits.substr(done, 1), field.dtype, '.', Grammar::standard);
      if (digit.fault != NumberFault::none) break;
      copy_element(out + done * size, &digit.bits, size);
    }
    if (done != field.digits) failed_.push_back(i);
  }
}

void Converter::convert_text(const Cells& cells, const Job& job, std::string_view* out) {
  const Field& field = *job.group.field;
  const Grammar grammar = job.plan.grammar();
  const auto* fill =
      field.default_value ? std::get_if<std::string>(&*field.default_value) : nullptr;
  const std::string_view missing = fill != nullptr ? job.arena.copy(*fill) : std::string_view();
  size_t total = 0;
  for (size_t i = 0; i < cells.count; ++i) total += cells[i].size();
  // Short cells are copied as 16 bytes whatever their size, which saves a call and its branches.
  char* next = job.arena.allocate(total);
  const Cells own = cells;  // Not loaded again after each store of bytes.
  const bool as_written = is_tensorflow(grammar) ? fill != nullptr && fill->empty() && !field.na
                                                 : job.known_utf8 || field.dtype == DType::bytes;
  for (uint32_t i = 0; i < own.count; ++i) {
    const std::string_view cell = own[i];
    std::memcpy(next, cell.data(), 16);
    if (cell.size() > 16) std::memcpy(next, cell.data(), cell.size());
    out[i] = {next, cell.size()};
    next += cell.size();
    if (as_written) continue;
    if (fill != nullptr) {
      if (is_missing(cell, field, grammar)) out[i] = missing;
    } else if (!is_valid_text(cell, field, grammar)) {
      failed_.push_back(i);
    }
  }
}

void Converter::convert_views(const Cells& cells, const Job& job, TextView* out) {
  const Cells own = cells;
  uint32_t long_bytes = 0;
  for (size_t i = 0; i < own.count; ++i) {
    const uint32_t size = own.end[i] - own.before[i] - 1;
    long_bytes += size > TextView::kLongestInline ? size : 0;
  }
  char* next = job.arena.allocate(long_bytes);
  for (size_t i = 0; long_bytes == 0 && i < own.count; ++i) out[i] = TextView::of(own[i], nullptr);
  for (size_t i = 0; long_bytes != 0 && i < own.count; ++i) {
    const std::string_view cell = own[i];
    out[i] = TextView::of(cell, next);
    std::memcpy(next, cell.data(), Arena::kSlack / 2);
    if (cell.size() > Arena::kSlack / 2) std::memcpy(next, cell.data(), cell.size());
    next += cell.size() & (0 - size_t{cell.size() > TextView::kLongestInline});
  }
  for (uint32_t i = 0; !job.known_utf8 && i < own.count; ++i) {
    if (!is_valid_text(own[i], *job.group.field, job.plan.grammar())) failed_.push_back(i);
  }
  for (size_t i = 0; job.plan.format() == Format::jsonl && i < own.count; ++i) {
    if (own[i].empty() && own.text[own.before[i]] == '"') out[i].rest = TextView::kWritten;
  }
}

void Converter::convert_times(const Cells& cells, const Job& job, int64_t* out) {
  const Field& field = *job.group.field;
  for (uint32_t i = 0; i < cells.count; ++i) {
    const std::string_view cell = strip_spaces(cells[i]);
    std::optional<int64_t> time = parse_time(cell, field);
    if (!time && is_usually_missing(cell)) time = job.group.fill;
    out[i] = time.value_or(0);
    if (!time) failed_.push_back(i);
  }
}

void Converter::look_up(const Cells& cells, const Job& job, uint64_t* out) {
  constexpr size_t kAhead = 16;
  const Group& group = job.group;
  const uint64_t oov = group.field->oov_buckets;
  hash_cells(cells, job.kernels, out);
  const auto find_all = [&](auto table_of) {
    for (uint32_t i = 0; i < cells.count; ++i) {
      if (i + kAhead < cells.count) table_of(i + kAhead)->prefetch(out[i + kAhead]);
      const uint32_t number = table_of(i)->find(cells[i], out[i]);
      const uint64_t unknown = oov > 1 ? out[i] % oov : 0;
      out[i] = number != WordTable::kAbsent ? oov + number : unknown;
      if (oov == 0 && number == WordTable::kAbsent) failed_.push_back(i);
    }
  };
  if (group.vocabularies.size() == 1)
    return find_all([table = &group.vocabulary(0)](size_t) { return table; });
  tables_.resize(cells.count);
  for (size_t i = 0, cell = 0, column = 0; i < cells.count;
       column = column + 1 == group.width ? 0 : column + 1) {
    const size_t end = job.list_ends.empty() ? i + 1 : job.list_ends[cell++];
    for (; i < end; ++i) tables_[i] = &group.vocabulary(column);
  }
  find_all([tables = tables_.data()](size_t i) { return tables[i]; });
}

void Converter::look_up_values(const Cells& cells, const Job& job, char* out) {
  const Group& group = job.group;
  const size_t size = size_of(group.field->dtype);
  hash_cells(cells, job.kernels, room_for(hashes_, cells.count));
  for (uint32_t i = 0; i < cells.count; ++i) {
    const uint32_t number = group.vocabulary(0).find(cells[i], hashes_[i]);
    const uint64_t value =
        number != WordTable::kAbsent ? group.values[number] : group.fill.value_or(0);
    copy_element(out + i * size, &value, size);
    if (number == WordTable::kAbsent && !group.fill) failed_.push_back(i);
  }
}

void to_buckets(std::span<uint64_t> hashes, std::span<const uint64_t> buckets) {
  for (size_t column = 0; column < buckets.size(); ++column) {
    const uint64_t count = buckets[column];
    if (buckets.size() == 1 && (count & (count - 1)) == 0) {
#pragma GCC unroll 4
      for (uint64_t& hash : hashes) hash &= count - 1;
      return;
    }
    // Barrett: the quotient from the reciprocal is the true one or one less.
    const uint64_t reciprocal = UINT64_MAX / count;
    for (size_t i = column; i < hashes.size(); i += buckets.size()) {
      const auto quotient =
          static_cast<uint64_t>(static_cast<__uint128_t>(hashes[i]) * reciprocal >> 64);
      const uint64_t rest = hashes[i] - quotient * count;
      hashes[i] = std::min(rest, rest - count);
    }
  }
}

}  // namespace rowcast
