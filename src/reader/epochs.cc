#include "reader/epochs.h"

#include <cstdlib>
#include <stdexcept>

#include "base/text.h"
#include "order/order.h"

namespace rowcast {
namespace {

// A window's rows are counted in 32 bits.
constexpr size_t kMostShuffled = size_t{64} << 30;

FileSetOptions checked(const ReadOptions& options, FileSetOptions extras) {
  if (options.batch_size == 0 || options.batch_size > INT32_MAX) {
    throw std::invalid_argument("batch_size must be from 1 to 2**31 - 1");
  }
  if (options.shard && options.shard->rank >= options.shard->world) {
    throw std::invalid_argument(concat("shard is (rank, world) with rank below world, not (",
                                       options.shard->rank, ", ", options.shard->world, ')'));
  }
  if (options.shuffle_block != 0 &&
      (options.shuffle_block < 1024 || options.shuffle_block > kMostShuffled))
    throw std::invalid_argument("shuffle_block must be from 1 KiB to 64 GiB, in bytes");
  if (options.shuffle_window != 0 &&
      (options.shuffle_window < 1024 || options.shuffle_window > kMostShuffled))
    throw std::invalid_argument("shuffle_window must be from 1 KiB to 64 GiB, in bytes");
  if (Sizes& sizes = extras.sizes; options.shuffle) {
    if (options.shuffle_window != 0) sizes.window = options.shuffle_window;
    if (options.shuffle_block != 0) sizes.shuffle_block = options.shuffle_block;
    sizes.index_block = std::min(sizes.index_block, sizes.shuffle_block);
  }
  extras.on_error = options.on_error;
  extras.threads = options.threads;
  return extras;
}

std::string index_folder(const ReadOptions& options) {
  const char* set = std::getenv("ROWCAST_INDEX");
  return options.index.empty() && set != nullptr ? set : options.index;
}

// Whether a pass that needs no index should use one: the user has named it, or it is there.
bool has_index(const FileSet& files, const FileVersions& versions, const ReadOptions& options) {
  if (std::ranges::any_of(files.inputs(), &Input::is_stream)) return false;
  return !index_folder(options).empty() || has_cached_index(files, versions);
}

}  // namespace

Epochs::Epochs(Inputs inputs, const Schema& schema, const ReadOptions& options,
               FileSetOptions extras)
    : options_(options),
      file_set_(std::make_shared<FileSet>(std::move(inputs), SchemaData::of(schema),
                                          checked(options, std::move(extras)))) {}

const std::shared_ptr<const Index>& Epochs::index_for(const FileVersions& versions) {
  if (!index_ || index_->versions != versions || index_->was_refused) {
    const bool serves_copies = !index_ || !index_->was_refused;
    index_ = build_index(*file_set_, versions, {index_folder(options_), serves_copies});
  }
  return index_;
}

std::shared_ptr<const Order> Epochs::order_of(uint64_t epoch, const FileVersions& versions) {
  const auto plan = [&] {
    return std::make_shared<const Order>(index_for(versions), options_, epoch,
                                         file_set_->options().sizes);
  };
  try {
    return plan();
  } catch (const IndexDamaged&) {
    // A large index is read again for each epoch, and may have been evicted since the last.
    index_.reset();
    return plan();
  }
}

void Epochs::store_index() {
  index_ = build_index(*file_set_, file_set_->begin_pass(),
                       {index_folder(options_), /*serves_copies=*/false, /*must_store=*/true});
}

uint64_t Epochs::num_batches() {
  return count_batches(index_for(file_set_->begin_pass())->rows, options_);
}

std::shared_ptr<Pass> Epochs::pass_at(uint64_t epoch, Position start, Turn turn) {
  FileVersions versions = file_set_->begin_pass();
  if (versions != versions_) identity_.reset();
  versions_ = versions;
  PassSetup setup{.files = file_set_, .options = options_, .epoch = epoch, .turn = turn};
  if (needs_index() || (turn.of > 1 && has_index(*file_set_, versions, options_))) {
    setup.order = order_of(epoch, versions);
    Progress& progress = *file_set_->options().progress;
    progress.done = 0;
    if (index_->is_seekable) progress.total = setup.order->bytes();
  } else {
    setup.find_order = [files = file_set_, options = options_, versions] {
      if (!has_index(*files, versions, options)) return std::shared_ptr<const Order>();
      return std::make_shared<const Order>(build_index(*files, versions, {index_folder(options)}),
                                           options, 0, files->options().sizes);
    };
  }
  setup.versions = std::move(versions);
  return std::make_shared<Pass>(std::move(setup), start);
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
