// Counting a field's values.
#include <algorithm>
#include <list>
#include <stdexcept>

#include "base/text.h"
#include "read/chunk_jobs.h"
#include "read/whole.h"

namespace rowcast {
namespace {

struct Counts {
  void add(std::string_view value, uint64_t hash, uint64_t count) {
    const uint32_t number = values.insert(value, hash);
    if (number == counts.size()) counts.push_back(0);
    counts[number] += count;
  }

  StringTable values;
  std::vector<uint64_t> counts;
};

// A table for each thread at work, merged at the end.
struct Tables {
  std::mutex mutex;
  std::list<Counts> idle;
};

struct CountJob : BatchChunkJob {
  void use(const Batch& batch, const Destination& /*to*/) override {
    std::list<Counts> mine;
    std::unique_lock lock(tables->mutex);
    if (tables->idle.empty()) tables->idle.emplace_back();
    mine.splice(mine.end(), tables->idle, tables->idle.begin());
    lock.unlock();
    for (const Array& array : batch.arrays) {
      count({static_cast<const std::string_view*>(array.data.get()), array.size}, mine.front());
    }
    lock.lock();
    tables->idle.splice(tables->idle.begin(), mine);
  }

  static void count(std::span<const std::string_view> values, Counts& counts) {
    // In stages, so that the cache misses of each overlap.
    std::array<uint64_t, 128> found{};
    for (size_t first = 0; first < values.size(); first += found.size()) {
      const auto some = values.subspan(first, std::min(found.size(), values.size() - first));
      for (size_t i = 0; i < some.size(); ++i)
        counts.values.prefetch(found[i] = fingerprint(some[i]));
      for (size_t i = 0; i < some.size(); ++i) found[i] = counts.values.insert(some[i], found[i]);
      counts.counts.resize(counts.values.size());
      for (size_t i = 0; i < some.size(); ++i) ++counts.counts[found[i]];
    }
  }

  Tables* tables = nullptr;
};

// The field's cells or items as text. A list is taken whole, and so a column at a time.
std::shared_ptr<const SchemaData> as_text(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, const CorpusOptions& options) {
  const std::shared_ptr<const SchemaData>& data = SchemaData::of(schema);
  const size_t index = find_field(*data, name);
  const Field& field = data->fields[index];
  if (field.kind < Field::Kind::text) {
    throw std::invalid_argument(
        concat("field ", shown(name), " holds numbers; a vocabulary needs Text, Hash or Vocab"));
  }
  Field text{.name = field.name,
             .kind = Field::Kind::text,
             .columns = field.columns,
             .dtype = field.dtype == DType::bytes ? DType::bytes : DType::text};
  SchemaData decoded{.dialect = data->dialect};
  if (!field.list) {
    decoded.fields = {text};
  } else {
    text.list = ListOptions{field.list->separator};
    const auto listed = listed_columns(field.columns);
    std::vector<Column> columns(listed.begin(), listed.end());
    if (const auto layout =
            listed.empty() ? Corpus(inputs, data, options).first_layout() : nullptr) {
      for (const int64_t position : layout->plan->positions[index]) columns.emplace_back(position);
    }
    for (const Column& column : columns) {
      text.columns = column;
      decoded.fields.push_back(text);
    }
  }
  decoded.tables.resize(decoded.fields.size());
  return std::make_shared<const SchemaData>(std::move(decoded));
}

std::vector<std::string> most_common(const Counts& all, VocabularyLimits limits) {
  // Most values tie on their count, and their first bytes settle that without a cache miss.
  struct Entry {
    uint64_t count;
    uint64_t prefix;
    std::string_view value;
  };
  std::vector<Entry> entries;
  for (size_t i = 0; i < all.counts.size(); ++i) {
    if (all.counts[i] < limits.min_count) continue;
    uint64_t prefix = 0;
    all.values[i].copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
    entries.push_back({all.counts[i], __builtin_bswap64(prefix), all.values[i]});
  }
  const auto earlier = [](const Entry& a, const Entry& b) {
    return std::tie(b.count, a.prefix, a.value) < std::tie(a.count, b.prefix, b.value);
  };
  if (const size_t most = limits.max_size.value_or(SIZE_MAX); most < entries.size()) {
    std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(most), earlier);
    entries.resize(most);
  }
  std::ranges::sort(entries, earlier);
  std::vector<std::string> words;
  words.reserve(entries.size());
  for (const Entry& entry : entries) words.emplace_back(entry.value);
  return words;
}

}  // namespace

std::vector<std::string> count_vocabulary(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, VocabularyLimits limits,
                                          CorpusOptions options, Remarks& remarks) {
  if (options.on_error == OnError::mask) options.on_error = OnError::skip;
  options.decoded = as_text(inputs, schema, name, options);
  Corpus corpus(inputs, SchemaData::of(schema), options);
  Tables tables;
  const auto make = [&](const Chunk&) {
    auto job = std::make_unique<CountJob>();
    job->prepare(corpus);
    job->tables = &tables;
    return job;
  };
  run_chunk_jobs(corpus, make, [](ChunkJob&) {}, remarks.errors);
  remarks.notices = corpus.take_notices();
  if (tables.idle.empty()) return {};

  Counts& all = tables.idle.front();
  for (; tables.idle.size() > 1; tables.idle.pop_back()) {
    const Counts& other = tables.idle.back();
    for (size_t i = 0; i < other.counts.size(); ++i)
      all.add(other.values[i], fingerprint(other.values[i]), other.counts[i]);
  }
  return most_common(all, limits);
}

}  // namespace rowcast
