#include "infer/vocabulary.h"

#include <list>
#include <mutex>
#include <ranges>
#include <stdexcept>

#include "base/cores.h"
#include "base/text.h"

namespace rowcast {
namespace {

// A table for each thread at work, merged at the end.
struct Counts {
  std::mutex mutex;
  std::list<std::vector<ValueCounts>> idle;
  bool by_column = false;

  void add(const ColumnBatch& batch) {
    std::list<std::vector<ValueCounts>> mine;
    std::unique_lock lock(mutex);
    if (idle.empty()) idle.emplace_back(by_column ? batch.columns.size() : 1);
    mine.splice(mine.end(), idle, idle.begin());
    lock.unlock();
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      mine.front()[by_column ? i : 0].add(batch.columns[i].leaves().texts());
    }
    lock.lock();
    idle.splice(idle.begin(), mine);
  }
};

struct Counter : Inspector {
  explicit Counter(Counts& all) : tables(all) {}
  void look_at_batch(const ColumnBatch& batch) override { tables.add(batch); }

  Counts& tables;
};

// A schema that reads the field's cells or items as text. Lists are not cut to a length, so each of
// their columns needs its own field.
std::shared_ptr<const SchemaData> as_text(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, bool by_column,
                                          const FileSetOptions& options) {
  const std::shared_ptr<const SchemaData>& data = SchemaData::of(schema);
  const size_t index = find_field(*data, name);
  const Field& field = data->fields[index];
  if (!holds_words(field)) {
    throw std::invalid_argument(
        concat("field ", shown(name), " holds numbers; a vocabulary needs Text, Hash or Vocab"));
  }
  Field text{.name = field.name,
             .kind = is_string(field.dtype) ? field.kind : Field::Kind::text,
             .columns = field.columns,
             .dtype = field.dtype == DType::bytes ? DType::bytes : DType::text};
  SchemaData decoded{.dialect = data->dialect};
  if (!field.list && !by_column) {
    decoded.fields = {text};
  } else {
    std::tie(text.list, text.outer_lists) = std::tie(field.list, field.outer_lists);
    for (ListOptions& list : text.outer_lists) list.length.reset();
    if (text.list) text.list->length.reset();
    if (text.list && text.list->pairs) text.list->pairs->width.reset();
    const auto listed = listed_columns(field.columns);
    std::vector<Column> columns(listed.begin(), listed.end());
    if (const auto layout =
            listed.empty() ? FileSet(inputs, data, options).first_layout() : nullptr) {
      for (const uint32_t cell : layout->plan->positions[index])
        columns.emplace_back(int64_t{layout->plan->column_of(cell)});
    }
    for (const Column& column : columns) {
      text.columns = column;
      decoded.fields.push_back(text);
    }
  }
  decoded.tables.resize(decoded.fields.size());
  return std::make_shared<const SchemaData>(std::move(decoded));
}

}  // namespace

std::vector<Vocabulary> count_vocabularies(const Inputs& inputs, const Schema& schema,
                                           const VocabularyRequest& request, FileSetOptions options,
                                           Remarks& remarks) {
  if (options.on_error == OnError::mask) options.on_error = OnError::skip;
  options.decoded = as_text(inputs, schema, request.name, request.by_column, options);
  Counts tables{.by_column = request.by_column};
  FileSet file_set(inputs, SchemaData::of(schema), options);
  remarks.errors = inspect_all(file_set, [&] { return std::make_unique<Counter>(tables); });
  remarks.notices = options.notices->take();
  std::vector<Vocabulary> found(request.by_column ? options.decoded->fields.size() : 1);
  if (tables.idle.empty()) return found;
  parallel_for(found.size(), options.threads != 0 ? options.threads : usable_cores(),
               [&](size_t i) {
                 ValueCounts& all = tables.idle.front()[i];
                 for (const std::vector<ValueCounts>& more : tables.idle | std::views::drop(1))
                   all.merge(more[i]);
                 found[i] = all.most_common(request.limits);
               });
  return found;
}

}  // namespace rowcast
