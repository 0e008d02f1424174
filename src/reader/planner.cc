#include "reader/planner.h"

#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "base/shares.h"
#include "base/text.h"
#include "column/groups.h"
#include "reader/options.h"
#include "schema/require.h"

namespace rowcast {
namespace {

constexpr uint64_t kPackedBlocksInWindow = 32;

std::string index_folder(const ReadOptions& options) {
  const char* set = std::getenv("ROWCAST_INDEX");
  return options.index.empty() && set != nullptr ? set : options.index;
}

// Whether a pass that needs no index should use one: the user has named it, or it is there.
bool has_index(const FileSet& files, const FileVersions& versions, const ReadOptions& options) {
  if (std::ranges::any_of(files.inputs(), &Input::is_stream)) return false;
  return !index_folder(options).empty() || has_cached_index(files, versions);
}

// Judges by the largest file alone, so that only one is opened.
bool is_mostly_compressed(const FileSet& files, const FileVersions& versions, uint64_t least_size) {
  const auto size_of = [](const auto& version) { return version.value_or(FileVersion()).size; };
  const auto largest = std::ranges::max_element(versions, {}, size_of);
  return size_of(*largest) >= least_size &&
         (files.options().zlib ||
          is_compressed(*files.inputs()[largest - versions.begin()], largest->value()));
}

// Reports outputs that cannot be grouped at once, rather than after a batch is decoded.
void check_groups(FileSet& files) {
  const RowChoice& choice = files.options().rows.choice;
  if (choice.group.empty() || std::ranges::any_of(files.inputs(), &Input::is_stream)) return;
  files.first_layout();
  grouped_outputs(*files.outputs(), choice.group_length);
}

}  // namespace

Planner::Planner(const Inputs& inputs, const Schema& schema, const ReadOptions& options,
                 FileSetOptions extras, const Mixture& mixture)
    : options_(options), mixture_(mixture) {
  check_options(options_, mixture_);
  if (options.shuffle && options.shuffle_block != 0) {
    // Packed rows depend on the index's blocks, so `shuffle_block` must not change those.
    if (!options.choice.pack)
      extras.sizes.index_block = std::min(extras.sizes.index_block, options.shuffle_block);
    extras.sizes.span = std::min(extras.sizes.span, options.shuffle_block);
  }
  extras.on_error = options.on_error;
  extras.threads = options.threads;
  extras.rows = options;
  files_ = std::make_shared<FileSet>(inputs, SchemaData::of(schema), extras);
  check_groups(*files_);
  const std::vector<size_t>& tables = files_->tables().counts;
  auto next = tables.begin();
  for (Mixture::Source& source : mixture_.sources) {
    require(source.files <= static_cast<size_t>(tables.end() - next),
            "a Mix has more files than were given");
    const auto first = std::exchange(next, next + static_cast<ptrdiff_t>(source.files));
    source.files = std::accumulate(first, next, size_t{0});
  }
  if (!files_->tables().differ_from_earlier || std::exchange(extras.has_earlier_files, true))
    return;
  make_earlier_ = [=] { return Planner(inputs, schema, options, extras, mixture); };
}

Planner::Planner(std::shared_ptr<FileSet> files)
    : options_(files->options().rows), files_(std::move(files)) {
  check_choice(options_);
  check_groups(*files_);
  const std::optional<uint64_t> most = options_.choice.pack ? std::nullopt : options_.choice.limit;
  options_.batch_size = std::clamp<uint64_t>(most.value_or(UINT64_MAX), 1, uint64_t{1} << 60);
  options_.on_error = files_->options().on_error;
}

ColumnBatch Planner::empty_batch() const {
  return rowcast::empty_batch(files_->outputs(), options_.on_error, options_.choice);
}

bool Planner::has_earlier_files(uint64_t files) {
  if (!make_earlier_ || files == identity().files) return false;
  try {
    if (!earlier_) earlier_ = std::make_shared<Planner>(make_earlier_());
    earlier_->refresh();
    return earlier_->identity().files == files;
  } catch (const FileError&) {
    return false;  // No state can have been saved with files that cannot be read.
  } catch (const std::invalid_argument&) {
    return false;
  }
}

Planner* Planner::other_for(const EpochPosition& place) {
  return place.has_earlier_files ? earlier_.get() : nullptr;
}

bool Planner::reads_everything_in_order(const EpochPosition& place) const {
  const auto is_alone = [](const Stage& stage) { return stage.world == 1; };
  return !options_.shuffle && !options_.split && options_.choice.sample.empty() &&
         options_.choice.group.empty() && !options_.choice.pack && is_alone(stage()) &&
         std::ranges::all_of(place.earlier, is_alone);
}

bool Planner::needs_index(const EpochPosition& place) const {
  return options_.shard || !reads_everything_in_order(place);
}

Stage Planner::stage() const {
  return {options_.shard.value_or(Shard()).world, options_.batch_size, options_.drop_remainder};
}

void Planner::refresh() {
  FileVersions versions = files_->begin_pass();
  if (versions == versions_) return;
  identity_.reset();
  framing_.reset();
  index_sums_.reset();
  jumps_are_costly_.reset();
  versions_ = std::move(versions);
}

std::shared_ptr<const Index> Planner::build(IndexOptions options) {
  options.folder = index_folder(options_);
  for (const Mixture::Source& source : mixture_.sources) options.sources.push_back(source.files);
  return build_index(*files_, versions_, options);
}

const Index& Planner::index() {
  const bool was_refused = index_ && index_->was_refused;
  if (!index_ || index_->versions != versions_ || was_refused) {
    index_sums_.reset();
    index_ = build({.serves_copies = !was_refused});
  }
  return *index_;
}

std::vector<std::string> Planner::shards(Cutting cutting) {
  if (!files_->has_outputs()) files_->first_layout();
  if (cutting.count == 1) return {pack_shard(*files_, whole_extents(*files_), mixture_)};
  cutting.index_folder = index_folder(options_);
  return cut_into_shards(*files_, cutting);
}

void Planner::store_index() {
  refresh();
  index_ = build({.serves_copies = false, .must_store = true});
}

uint64_t Planner::num_batches(const EpochPosition& place) {
  if (Planner* other = other_for(place)) return other->num_batches(place);
  refresh();
  uint64_t rows = Selection(index(), options_, mixture_).rows();
  for (const Stage& earlier : place.earlier) rows = earlier.rows_left(rows);
  if (place.earlier.empty()) stage().require_rows(rows);
  return stage().batches(rows);
}

ShuffleSizes Planner::shuffle_sizes(bool has_first_order) {
  const Sizes& sizes = files_->options().sizes;
  if (!options_.shuffle) return {sizes.shuffle_block, sizes.window};
  if (!jumps_are_costly_)
    jumps_are_costly_ =
        files_->is_remote() || files_->is_foreign() || is_mostly_compressed(*files_, versions_, 1);
  auto [block, window] = *jumps_are_costly_ && !has_first_order
                             ? ShuffleSizes{sizes.large_shuffle_block, sizes.large_window}
                             : ShuffleSizes{sizes.shuffle_block, sizes.window};
  // A window is tokenised before its first batch, so it has just enough blocks to mix them.
  if (options_.choice.pack)
    window =
        std::clamp<uint64_t>(kPackedBlocksInWindow * std::max<uint64_t>(block, sizes.index_block),
                             sizes.window, sizes.large_window);
  return {options_.shuffle_block != 0 ? options_.shuffle_block : block,
          options_.shuffle_window != 0 ? options_.shuffle_window : window};
}

void Planner::warn_of_streams(const Order& order, uint64_t window) {
  for (uint32_t file = 0; file < index_->files.size() && !has_warned_of_streams_; ++file) {
    const Index::File& stream = index_->files[file];
    if (order.units().seeks(file) ||
        stream.end <= std::max<uint64_t>(2 * window, files_->options().sizes.span))
      continue;
    has_warned_of_streams_ = true;
    files_->warn(
        concat(printable(stream.layout->name), " can be read only from its start, so its ",
               stream.end >> 20, " MiB are shuffled only within windows of ", window >> 20,
               " MiB; store it as UTF-8, plain or with gzip or pzstd, split it into smaller "
               "files, or raise shuffle_window"));
  }
}

// A rank gets whole blocks, and in a sorted file a block's rows are alike. With few blocks, ranks
// therefore see different data.
void Planner::warn_of_few_blocks(uint64_t block) {
  constexpr uint64_t kEnough = 32;
  const uint64_t world = stage().world;
  uint64_t bytes = 0;
  for (const Index::File& file : index_->files) bytes += file.end;
  const bool is_chosen =
      options_.shuffle_block != 0 || block <= files_->options().sizes.index_block;
  // A trial run on very little data is not worth a warning.
  if (is_chosen || world == 1 || bytes < kEnough * block || bytes / block >= kEnough * world ||
      index_->files.size() >= kEnough * world || std::exchange(has_warned_of_few_blocks_, true))
    return;
  files_->warn(concat("these files are shuffled in blocks of ", block >> 10,
                      " KiB, which leaves each of ", world, " ranks only about ",
                      std::max<uint64_t>(bytes / block / world, 1),
                      "; if the rows are sorted, the ranks get unlike data, so set shuffle_block=",
                      files_->options().sizes.shuffle_block));
}

std::shared_ptr<const Order> Planner::order_of(const EpochPosition& place, Shares shares) {
  const Sizes& sizes = files_->options().sizes;
  const ShuffleSizes shuffled = shuffle_sizes(place.has_first_order);
  OrderRules rules{.shuffle = options_.shuffle,
                   .seed = options_.seed,
                   .epoch = place.epoch,
                   .owning_epoch = shares == Shares::fixed && stage().world > 1 ? 0 : place.epoch,
                   .unit_bytes = shuffled.block > sizes.index_block ? shuffled.block : 0,
                   .window_bytes = options_.shuffle ? shuffled.window : sizes.read_block,
                   .stages = place.earlier,
                   .rank = options_.shard.value_or(Shard()).rank};
  // A span is inflated once for each window that it is in, and a window needs several to mix.
  if (!options_.shuffle || !place.has_first_order)
    rules.longest_span = std::max<uint64_t>(
        (options_.shuffle && !options_.choice.pack ? shuffled.window : sizes.large_window) / 8,
        4 * sizes.span);
  rules.stages.push_back(stage());
  const auto plan = [&] {
    Selection selection(index(), options_, mixture_, place.epoch);
    if (place.earlier.empty()) stage().require_rows(selection.rows());
    auto order = std::make_shared<const Order>(index_, std::move(selection), rules);
    if (options_.shuffle && !place.has_first_order) {
      warn_of_streams(*order, shuffled.window);
      warn_of_few_blocks(shuffled.block);
    }
    return order;
  };
  try {
    return plan();
  } catch (const IndexDamaged&) {
    // A large index is read again for each epoch, and may have been evicted since the last.
    index_.reset();
    return plan();
  }
}

bool Planner::finds_stored_index() {
  if (index_ && index_->versions == versions_) return true;
  if (!has_index(*files_, versions_, options_)) return false;
  index_ = build({.scans = false});
  return index_ != nullptr;
}

bool Planner::gains_by_index(const EpochPosition& place, Turn turn) {
  const bool is_filtered = !options_.choice.filters.empty();
  if (turn.of > 1) return has_index(*files_, versions_, options_);
  // Seek points let all cores inflate, and a resumed pass start where it is.
  if (files_->options().threads == 1 && !place.has_begun() && !is_filtered) return false;
  try {
    if (is_filtered) return finds_stored_index();
    return is_mostly_compressed(*files_, versions_, files_->options().sizes.span) &&
           finds_stored_index() &&
           Units(*index_, 0, files_->options().sizes.large_window / 8).all_seek();
  } catch (const std::runtime_error&) {
    return false;  // The pass reports the error when it reaches that file.
  }
}

std::unique_ptr<Pass> Planner::pass_at(const EpochPosition& place, Turn turn, Shares shares,
                                       Batching batching) {
  if (Planner* other = other_for(place)) {
    files_->warn(
        "this epoch was begun by a release that chose other files from these folders, globs or "
        "archives, and ends on those; the next has the files that are chosen now");
    return other->pass_at(place, turn, shares);
  }
  refresh();
  PassSetup setup{.files = files_,
                  .options = options_,
                  .versions = versions_,
                  .turn = turn,
                  .has_positions = reads_everything_in_order(place),
                  .batching = std::move(batching)};
  const bool may_gain =
      setup.batching.size == Batching::Size::by_rows || files_->judge() != nullptr;
  if (needs_index(place) || turn.is_one_run || (may_gain && gains_by_index(place, turn))) {
    setup.order = order_of(place, shares);
    uint64_t bytes = 0;
    for (const BlockPart& part : setup.order->parts()) bytes += part.bytes;
    Progress& progress = *files_->options().progress;
    progress.done = 0;
    if (setup.order->units().all_seek()) progress.total = bytes;
  } else {
    files_->options().progress->done = 0;
    for (const Stage& earlier : place.earlier)
      setup.rows_before += earlier.done * earlier.batch_size;
    setup.find_order = [planner = *this, place]() mutable {
      const bool is_indexed = has_index(*planner.files_, planner.versions_, planner.options_);
      return is_indexed ? planner.order_of(place, Shares::of_the_epoch) : nullptr;
    };
  }
  PassPosition start = place.position;
  if (turn.is_one_run) {
    const uint64_t batches = setup.order->bounds().batches;
    start.batch = share_start(batches, turn.mine, turn.of);
    setup.end_batch = share_start(batches, turn.mine + 1, turn.of);
    setup.turn = {};
  }
  return std::make_unique<Pass>(std::move(setup), start);
}

EpochPosition Planner::locate(EpochPosition place) {
  if (Planner* other = other_for(place)) return other->locate(place);
  const uint64_t batch = place.position.batch;
  const bool is_countable = std::ranges::none_of(files_->inputs(), &Input::is_stream);
  if (batch == 0 || !is_countable) return place;
  if (const uint64_t count = num_batches(place); batch > count) {
    throw std::invalid_argument(
        concat("the epoch has no place after ", batch, " batches: it has ", count));
  }
  place.position.stream = {};
  if (!reads_everything_in_order(place) || !options_.choice.filters.empty()) return place;
  PassSetup setup{.files = files_,
                  .options = options_,
                  .order = order_of(place, Shares::of_the_epoch),
                  .has_positions = true};
  if (!setup.order->units().all_seek()) return place;
  place.position = Pass(std::move(setup), {}).position_after(batch - 1);
  return place;
}

const Identity& Planner::identity() {
  if (versions_.empty()) refresh();
  if (!identity_) identity_ = Identity::of(*files_, versions_, options_, mixture_);
  return *identity_;
}

uint32_t Planner::framing() {
  if (!framing_) framing_ = fingerprint_framing(*files_, versions_);
  return *framing_;
}

std::string Planner::write_state(const EpochPosition& place) {
  if (Planner* other = other_for(place)) return other->write_state(place);
  const Identity& own = identity();
  return rowcast::write_state(
      place, own, framing(),
      options_.shuffle ? shuffle_sizes(place.has_first_order) : ShuffleSizes(),
      place.has_begun() && needs_index(place) ? index_sums() : IndexSums());
}

IndexSums Planner::index_sums() {
  const Index& counted = index();
  if (!index_sums_) index_sums_ = sums_of(counted);
  return *index_sums_;
}

// A state of version 1 has no checksum, so check that its position is plausible.
void Planner::check_position(const FilePosition& position) {
  constexpr std::string_view kDamaged = "cannot resume: the state is damaged: ";
  require(position.file < versions_.size(), concat(kDamaged, "\"file\" is past the last"));
  const std::optional<FileVersion>& version = versions_[position.file];
  const uint64_t offset = position.text.offset;
  if (offset == 0 || !version) return;
  const auto layout = files_->open(position.file, version, Access::peek).layout;
  if (offset == layout->data_start.offset || !layout->seekable || offset == version->size ||
      !layout->framing.has_lines())
    return;
  char before = 0;
  if (offset < version->size) files_->open_ranges(*layout)->read_at(offset - 1, 1, &before);
  require(is_line_end(before), concat(kDamaged, "no record starts at its \"offset\""));
}

EpochPosition Planner::read_state(std::string_view json) {
  refresh();
  if (const std::optional<uint64_t> files = files_of_state(json);
      files && has_earlier_files(*files)) {
    EpochPosition place = earlier_->read_state(json);
    place.has_earlier_files = true;
    return place.has_begun() ? place : EpochPosition{place.epoch};
  }
  auto [place, has_other_schema, sums] = rowcast::read_state(
      json, identity(), [this] { return framing(); },
      [this](bool has_first_order) { return shuffle_sizes(has_first_order); });
  check_position(place.position.stream);
  require(!sums.blocks || !needs_index(place) || sums.agree_with(index_sums()),
          "cannot resume: the state was saved with other files: one has been edited since");
  if (!reads_everything_in_order(place)) place.position.stream = {};
  if (has_other_schema)
    files_->warn("the state was saved with another schema, which reads the same records");
  return place;
}

}  // namespace rowcast
