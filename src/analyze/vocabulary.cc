#include "analyze/vocabulary.h"

#include <list>
#include <mutex>
#include <stdexcept>

#include "base/text.h"
#include "scan/scan.h"

namespace rowcast {
namespace {

// A table for each thread at work, merged at the end.
struct Tables {
  std::mutex mutex;
  std::list<ValueCounts> idle;
};

struct CountJob : BatchChunkJob {
  void use(const Batch& batch, const Destination& /*to*/) override {
    std::list<ValueCounts> mine;
    std::unique_lock lock(tables->mutex);
    if (tables->idle.empty()) tables->idle.emplace_back();
    mine.splice(mine.end(), tables->idle, tables->idle.begin());
    lock.unlock();
    for (const Array& array : batch.arrays) {
      mine.front().add({static_cast<const std::string_view*>(array.data.get()), array.size});
    }
    lock.lock();
    tables->idle.splice(tables->idle.begin(), mine);
  }

  Tables* tables = nullptr;
};

// The field's cells or items as text. A list is taken whole, and so a column at a time.
std::shared_ptr<const SchemaData> as_text(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, const FileSetOptions& options) {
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
            listed.empty() ? FileSet(inputs, data, options).first_layout() : nullptr) {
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

}  // namespace

std::vector<std::string> count_vocabulary(const Inputs& inputs, const Schema& schema,
                                          std::string_view name, VocabularyLimits limits,
                                          FileSetOptions options, Remarks& remarks) {
  if (options.on_error == OnError::mask) options.on_error = OnError::skip;
  options.decoded = as_text(inputs, schema, name, options);
  FileSet file_set(inputs, SchemaData::of(schema), options);
  Tables tables;
  const auto make = [&](const Piece&) {
    auto job = std::make_unique<CountJob>();
    job->prepare(file_set);
    job->tables = &tables;
    return job;
  };
  scan(file_set, make, [](ChunkJob&) {}, remarks.errors);
  remarks.notices = file_set.take_notices();
  if (tables.idle.empty()) return {};

  ValueCounts& all = tables.idle.front();
  for (; tables.idle.size() > 1; tables.idle.pop_back()) all.merge(tables.idle.back());
  return all.most_common(limits);
}

}  // namespace rowcast
