// Implements include/rowcast/read.h.
#include "infer/infer.h"
#include "reader/epochs.h"
#include "rowcast/read.h"

namespace rowcast {

struct Reader::State {
  Epochs epochs;
  std::shared_ptr<Pass> pass;
};

Reader::Reader(const std::vector<std::string>& files, const Schema& schema,
               const ReadOptions& options)
    : state_(std::make_shared<State>(Epochs(Planner(path_inputs(files), schema, options)))) {}

Reader::Reader(const Mix& mix, const Schema& schema, const ReadOptions& options) {
  Inputs inputs;
  Mixture mixture{.rows = mix.rows};
  for (const auto& [files, share] : mix.sources) {
    const Inputs own = path_inputs(files);
    inputs.insert(inputs.end(), own.begin(), own.end());
    mixture.sources.push_back({own.size(), share});
  }
  state_ = std::make_shared<State>(Epochs(Planner(inputs, schema, options, {}, mixture)));
}

std::optional<Batch> Reader::next() {
  if (!state_->pass) state_->pass = state_->epochs.begin();
  if (const auto batch = state_->epochs.next(*state_->pass)) return to_batch(*batch);
  state_->pass = nullptr;
  return std::nullopt;
}

uint64_t Reader::num_batches() { return state_->epochs.planner().num_batches(); }

void Reader::set_epoch(uint64_t epoch) {
  state_->pass = nullptr;
  state_->epochs.set_epoch(epoch);
}

const ErrorReport& Reader::errors() const { return state_->epochs.errors(); }

std::string Reader::state() { return state_->epochs.state(); }

std::string Reader::state_at(uint64_t epoch, uint64_t batch) {
  return state_->epochs.state_at(epoch, batch);
}

void Reader::load_state(std::string_view json) {
  state_->epochs.load_state(json);
  state_->pass = nullptr;
}

Schema infer(const std::vector<std::string>& files, const Dialect& dialect) {
  validate(dialect, Grammar::standard);
  return infer_schema(path_inputs(files), {dialect});
}

Schema resolve(const Schema& schema, const std::vector<std::string>& files) {
  FileSet file_set(path_inputs(files), SchemaData::of(schema), {});
  return resolve_schema(file_set);
}

}  // namespace rowcast
