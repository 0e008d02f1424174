#include "reader/epochs.h"

#include <stdexcept>

#include "base/text.h"
#include "order/order.h"

namespace rowcast {
namespace {

FileSetOptions checked(const ReadOptions& options, FileSetOptions extras) {
  if (options.batch_size == 0 || options.batch_size > INT32_MAX) {
    throw std::invalid_argument("batch_size must be from 1 to 2**31 - 1");
  }
  if (options.shard && options.shard->rank >= options.shard->world) {
    throw std::invalid_argument(concat("shard is (rank, world) with rank below world, not (",
                                       options.shard->rank, ", ", options.shard->world, ')'));
  }
  extras.on_error = options.on_error;
  extras.threads = options.threads;
  return extras;
}

}  // namespace

Epochs::Epochs(Inputs inputs, const Schema& schema, const ReadOptions& options,
               FileSetOptions extras)
    : options_(options),
      file_set_(std::make_shared<FileSet>(std::move(inputs), SchemaData::of(schema),
                                          checked(options, std::move(extras)))) {}

const std::shared_ptr<const Index>& Epochs::index_for(const FileVersions& versions) {
  if (!index_ || index_->versions != versions) index_ = build_index(*file_set_, versions);
  return index_;
}

uint64_t Epochs::num_batches() {
  return count_batches(index_for(file_set_->begin_pass())->rows, options_);
}

std::shared_ptr<Pass> Epochs::pass_at(uint64_t epoch, Position start, Turn turn) {
  FileVersions versions = file_set_->begin_pass();
  if (versions != versions_) identity_.reset();
  versions_ = versions;
  std::shared_ptr<const Index> index = needs_index() ? index_for(versions) : nullptr;
  if (index) count_batches(index->rows, options_);
  return std::make_shared<Pass>(
      PassSetup{file_set_, options_, std::move(versions), std::move(index), epoch, turn}, start);
}

std::shared_ptr<Pass> Epochs::begin(Turn turn) {
  std::shared_ptr<Pass> pass =
      pass_at(state_.epoch, resuming_ ? state_.position : Position(), turn);
  resuming_ = false;
  state_.position = pass->position();
  errors_ = {};
  current_ = pass;
  return pass;
}

std::optional<Batch> Epochs::next(Pass& pass) {
  std::optional<Batch> batch = pass.next();
  if (current_.lock().get() != &pass) return batch;
  if (errors_.count != pass.errors().count || errors_.empty_rows != pass.errors().empty_rows)
    errors_ = pass.errors();
  state_.position = pass.position();
  if (!batch) set_epoch(state_.epoch + 1);
  return batch;
}

void Epochs::set_epoch(uint64_t epoch) {
  // A training loop sets the epoch that it has just resumed, and must not lose its place by that.
  if (epoch == state_.epoch) return;
  state_ = {epoch};
  resuming_ = false;
  current_.reset();
}

const Identity& Epochs::identity() {
  if (!identity_ && current_.expired()) versions_ = file_set_->begin_pass();
  if (!identity_) identity_ = Identity::of(*file_set_, versions_, options_);
  return *identity_;
}

std::string Epochs::state() { return write_state(state_, identity()); }

void Epochs::load_state(std::string_view json) {
  const FileVersions versions = file_set_->begin_pass();
  const ReaderState state = read_state(json, Identity::of(*file_set_, versions, options_));
  if (state.position.stream.file >= versions.size()) {
    throw std::invalid_argument("cannot resume: the state is damaged: \"file\" is past the last");
  }
  state_ = state;
  resuming_ = true;
  current_.reset();
  identity_.reset();
}

}  // namespace rowcast
