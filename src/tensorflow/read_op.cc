// RowcastRead: one numbered batch of an epoch.
//
// The C API has no dataset op. This one is stateless instead: its result depends only on its
// inputs, so TensorFlow's own datasets can count, checkpoint and share out the batches. The passes
// that it keeps open are a cache, and the position that it hands on only saves reading from the
// start.
#include <algorithm>
#include <list>
#include <mutex>

#include "base/cores.h"
#include "base/text.h"
#include "decode/errors/explain.h"
#include "reader/epochs.h"
#include "tensorflow/file_system.h"
#include "tensorflow/op.h"
#include "tensorflow/tstring.h"

namespace rowcast::tensorflow {
namespace {

// The layout of the `cursor` input and output, which checkpoints store.
enum Cursor : uint8_t {
  kVersion,
  kFiles,
  kSchema,
  kOptions,
  kEpoch,
  kBatch,
  kFile,
  kOffset,
  kLine,
  kMore,
  kCursorSize
};
constexpr int64_t kCursorVersion = 1;

// Files with their index. TensorFlow makes a kernel for each iterator, and an index outlives them.
struct Collection {
  Collection(Inputs inputs, const Schema& schema, const ReadOptions& options, bool zlib)
      : epochs(std::move(inputs), schema, options, {.zlib = zlib}) {}

  std::mutex mutex;
  Epochs epochs;
};

std::shared_ptr<Collection> remembered(const std::string& key,
                                       const std::function<std::shared_ptr<Collection>()>& make) {
  constexpr size_t kRemembered = 4;
  static std::mutex mutex;
  static std::list<std::pair<std::string, std::shared_ptr<Collection>>> recent;
  const std::scoped_lock lock(mutex);
  const auto found =
      std::ranges::find_if(recent, [&](const auto& entry) { return entry.first == key; });
  if (found == recent.end()) {
    recent.emplace_front(key, make());
  } else {
    recent.splice(recent.begin(), recent, found);
  }
  if (recent.size() > kRemembered) recent.pop_back();
  return recent.front().second;
}

void check_cursor(std::span<const int64_t> cursor, std::span<const int64_t> identity) {
  if (cursor.size() != kCursorSize || identity.size() != 3 || cursor[kVersion] != kCursorVersion) {
    throw std::invalid_argument(
        "cannot resume: the checkpoint is of a later release; upgrade rowcast");
  }
  constexpr std::array<std::string_view, 3> kWhat = {
      "other files", "another schema",
      "other options (batch_size, shuffle, seed, shard, drop_remainder, on_error, shuffle_block or "
      "shuffle_window)"};
  for (size_t i = 0; i < kWhat.size(); ++i) {
    if (cursor[kFiles + i] != identity[i]) {
      throw std::invalid_argument(
          concat("cannot resume: the checkpoint was saved with ", kWhat.at(i)));
    }
  }
}

class ReadKernel : public Kernel {
 public:
  explicit ReadKernel(const Attributes& attributes)
      : schema_(Schema::from_json(attributes.text("schema"))),
        options_{.batch_size = static_cast<size_t>(attributes.integer("batch_size")),
                 .shuffle = attributes.flag("shuffle"),
                 .seed = static_cast<uint64_t>(attributes.integer("seed")),
                 .drop_remainder = attributes.flag("drop_remainder"),
                 .on_error = attributes.on_error(),
                 .threads = static_cast<size_t>(attributes.integer("threads")),
                 .index = attributes.text("index"),
                 .shuffle_block = static_cast<size_t>(attributes.integer("shuffle_block")),
                 .shuffle_window = static_cast<size_t>(attributes.integer("shuffle_window"))},
        zlib_(attributes.flag("zlib")),
        warns_of_header_(attributes.flag("warn_of_header")),
        batches_(attributes.integer("num_batches")),
        most_open_(attributes.integer("open_passes")) {
    if (const int64_t world = attributes.integer("world"); world != 0) {
      options_.shard =
          Shard{static_cast<uint32_t>(attributes.integer("rank")), static_cast<uint32_t>(world)};
    }
  }

  void compute(Call& call) override {
    const Tensor files = call.input(0);
    const Tensor identity = call.input(1);
    const Tensor given = call.input(2);
    const Tensor number = call.input(3);
    check_cursor(given.values<const int64_t>(), identity.values<const int64_t>());
    if (files.size() == 0 || number.size() != 1)
      throw std::invalid_argument("RowcastRead needs files and one batch number");
    std::array<int64_t, kCursorSize> cursor{};
    std::ranges::copy(given.values<const int64_t>(), cursor.begin());
    const auto batch_number = number.values<const int64_t>()[0];

    std::list<OpenPass> mine = take_pass(files, cursor, batch_number);
    OpenPass& open = mine.front();
    std::optional<Batch> batch;
    try {
      batch = open.pass->next(batch_number);
    } catch (const DecodeError&) {
      keep(mine);  // Dataset.ignore_errors goes on to the next batch.
      throw;
    }
    for (const std::string& notice : open.collection->epochs.file_set().take_notices()) {
      if (warns_of_header_) warn(notice);
    }
    const Position& position = open.pass->position();
    cursor[kBatch] = static_cast<int64_t>(position.batch);
    cursor[kFile] = static_cast<int64_t>(position.stream.file);
    cursor[kOffset] = static_cast<int64_t>(position.stream.text.offset);
    cursor[kLine] = static_cast<int64_t>(position.stream.text.line);
    cursor[kMore] = batch ? 1 : 0;
    call.add(cursor);
    call.add(batch
                 ? *batch
                 : BatchBuilder(open.collection->epochs.file_set().outputs(), options_.on_error, 0)
                       .finish(0));
    if (batch && batch_number + 1 != batches_) keep(mine);
  }

 private:
  struct OpenPass {
    ~OpenPass() {
      const std::string summary = pass ? summarize(pass->errors(), on_error) : "";
      if (!summary.empty()) warn(summary);
    }

    std::string first_file;
    OnError on_error = OnError::raise;
    std::shared_ptr<Collection> collection;
    std::shared_ptr<Pass> pass;
  };

  // An open pass that has reached the cursor and not passed the batch, or else a new one.
  std::list<OpenPass> take_pass(const Tensor& files, std::span<const int64_t> cursor,
                                int64_t batch) {
    const auto count = [&](Cursor at) { return static_cast<uint64_t>(cursor[at]); };
    const std::string_view first_file = files.values<const TString>()[0].view();
    std::list<OpenPass> mine;
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find_if(open_, [&](const OpenPass& open) {
        const uint64_t at = open.pass->position().batch;
        return open.first_file == first_file && open.pass->epoch() == count(kEpoch) &&
               at >= count(kBatch) && at <= static_cast<uint64_t>(batch);
      });
      if (found != open_.end()) mine.splice(mine.end(), open_, found);
    }
    if (!mine.empty()) return mine;

    OpenPass& open = mine.emplace_back();
    open.first_file = first_file;
    open.on_error = options_.on_error;
    open.collection = collection_of(files, cursor);
    Epochs& epochs = open.collection->epochs;
    const std::scoped_lock lock(open.collection->mutex);
    if (batches_ >= 0 && epochs.num_batches() != static_cast<uint64_t>(batches_)) {
      throw Failure(Code::data_loss,
                    "the files have changed since the dataset was made; make it again");
    }
    const Position start{count(kBatch), {count(kFile), {count(kOffset), count(kLine)}}};
    open.pass = epochs.pass_at(count(kEpoch), cursor[kBatch] <= batch ? start : Position());
    return mine;
  }

  [[nodiscard]] std::shared_ptr<Collection> collection_of(const Tensor& files,
                                                          std::span<const int64_t> cursor) const {
    const auto make = [&] {
      const std::vector<std::string_view> paths = files.strings();
      Inputs inputs(paths.size());
      parallel_for(paths.size(), threads_for_looking(paths.size(), usable_cores()),
                   [&](size_t i) { inputs[i] = input_for(std::string(paths[i])); });
      return std::make_shared<Collection>(std::move(inputs), schema_, options_, zlib_);
    };
    if (batches_ < 0) return make();
    std::string key = concat(cursor[kSchema], ' ', cursor[kOptions], ' ', options_.threads, ' ',
                             int{zlib_}, options_.index);
    for (const std::string_view path : files.strings()) key += concat('\0', path);
    return remembered(key, make);
  }

  void keep(std::list<OpenPass>& mine) {
    const std::scoped_lock lock(mutex_);
    open_.splice(open_.begin(), mine);
    if (std::ssize(open_) > most_open_) mine.splice(mine.end(), open_, std::prev(open_.end()));
  }

  Schema schema_;
  ReadOptions options_;
  bool zlib_;
  bool warns_of_header_;  ///< Unless Python already has.
  int64_t batches_;       ///< -1 for a pass with no index.
  int64_t most_open_;
  std::mutex mutex_;
  std::list<OpenPass> open_;
};

}  // namespace

OpDefinition read_op() {
  return {"RowcastRead",
          {"files: string", "identity: int64", "cursor: int64", "batch: int64"},
          {"next_cursor: int64", "outputs: output_types"},
          {"schema: string", "output_types: list(type) >= 1", "batch_size: int >= 1",
           "shuffle: bool = false", "seed: int = 0", "rank: int >= 0 = 0", "world: int >= 0 = 0",
           "drop_remainder: bool = false", "on_error: {'raise', 'skip', 'mask'} = 'raise'",
           "threads: int >= 0 = 0", "zlib: bool = false", "warn_of_header: bool = true",
           "num_batches: int = -1", "open_passes: int >= 1 = 2", "index: string = ''",
           "shuffle_block: int >= 0 = 0", "shuffle_window: int >= 0 = 0"},
          [](TF_ShapeInferenceContext* context, TF_Status* status) {
            api.ShapeInferenceContextSetUnknownShape(context, status);
          },
          make_kernel<ReadKernel>};
}

}  // namespace rowcast::tensorflow
