// RowcastRead: one numbered batch of an epoch.
//
// The C API has no dataset op. This one is stateless instead: its result depends only on its
// inputs, so TensorFlow's own datasets can count, checkpoint and share out the batches.
#include <algorithm>
#include <bit>

#include "base/text.h"
#include "io/stores.h"
#include "reader/numbered_batches.h"
#include "schema/require.h"
#include "tensorflow/op.h"
#include "tensorflow/tstring.h"

namespace rowcast::tensorflow {
namespace {

// The layout of the `cursor` input and output, which checkpoints store.
enum Cursor : uint8_t {
  kKind,  // A CursorPosition::Kind.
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

void check_cursor(std::span<const int64_t> cursor, std::span<const int64_t> identity) {
  if (cursor.size() != kCursorSize || identity.size() != 3 || cursor[kKind] < 1 ||
      cursor[kKind] > static_cast<int64_t>(CursorPosition::Kind::resumed)) {
    throw std::invalid_argument(
        "cannot resume: the checkpoint is of a later release; upgrade rowcast");
  }
  // The files are checked later: only a planner can tell if an earlier release chose them.
  require(cursor[kSchema] == identity[1],
          "cannot resume: the checkpoint was saved with another schema");
  require(cursor[kOptions] == identity[2],
          "cannot resume: the checkpoint was saved with other options; only a Reader's state "
          "resumes with another shard, batch_size or on_error");
}

ReadOptions options_of(const Attributes& attributes) {
  const auto count = [&](const char* name) {
    return static_cast<size_t>(attributes.integer(name));
  };
  ReadOptions options{.batch_size = count("batch_size"),
                      .shuffle = attributes.flag("shuffle"),
                      .seed = count("seed"),
                      .drop_remainder = attributes.flag("drop_remainder"),
                      .on_error = attributes.on_error(),
                      .threads = count("threads"),
                      .index = attributes.text("index"),
                      .shuffle_block = count("shuffle_block"),
                      .shuffle_window = count("shuffle_window"),
                      .choice = choice_from_json(attributes.text("choice"))};
  if (const auto world = static_cast<uint32_t>(count("world")); world != 0)
    options.shard = Shard{static_cast<uint32_t>(count("rank")), world};
  // TensorFlow's float attributes have 32 bits, so these hold the bits of doubles.
  if (const std::vector<int64_t> split = attributes.integers("split"); split.size() >= 2) {
    options.split = Split{std::bit_cast<double>(split[0]), std::bit_cast<double>(split[1])};
    if (split.size() > 2) options.split_seed = split[2];
  }
  return options;
}

Mixture mixture_of(const Attributes& attributes) {
  Mixture mixture;
  const std::vector<int64_t> mix = attributes.integers("mix");
  for (size_t i = 0; i + 1 < mix.size(); i += 2)
    mixture.sources.push_back({static_cast<size_t>(mix[i]), std::bit_cast<double>(mix[i + 1])});
  if (const int64_t rows = attributes.integer("mix_rows"); rows != 0) mixture.rows = rows;
  return mixture;
}

NumberedBatches::Options numbering_of(const Attributes& attributes) {
  const int64_t batches = attributes.integer("num_batches");
  return {.state = attributes.text("state"),
          .batches = batches >= 0 ? std::optional<uint64_t>(batches) : std::nullopt,
          .most_open = static_cast<size_t>(attributes.integer("open_passes")),
          .gives_notices = attributes.flag("warn_of_header"),
          .warn = warn};
}

class ReadKernel : public Kernel {
 public:
  struct Settings {
    explicit Settings(const Attributes& attributes)
        : options(options_of(attributes)),
          mixture(mixture_of(attributes)),
          zlib(attributes.flag("zlib")),
          stacked(attributes.flag("stacked")),
          numbering(numbering_of(attributes)) {}

    ReadOptions options;
    Mixture mixture;
    bool zlib;
    bool stacked;
    NumberedBatches::Options numbering;
  };

  ReadKernel(Schema schema, const Settings& settings)
      : schema_(std::move(schema)),
        options_(settings.options),
        mixture_(settings.mixture),
        zlib_(settings.zlib),
        stacked_(settings.stacked),
        is_counted_(settings.numbering.batches.has_value()),
        batches_(settings.numbering) {}
  explicit ReadKernel(const Attributes& attributes)
      : ReadKernel(Schema::from_json(attributes.text("schema")), Settings(attributes)) {}

  void compute(Call& call) override {
    const Tensor files = call.input(0);
    const Tensor identity = call.input(1);
    const Tensor given = call.input(2);
    const Tensor number = call.input(3);
    check_cursor(given.values<const int64_t>(), identity.values<const int64_t>());
    if (files.size() == 0 || number.size() != 1)
      throw std::invalid_argument("RowcastRead needs files and one batch number");
    const std::span<const uint64_t> from = given.values<const uint64_t>();
    CursorPosition at{static_cast<CursorPosition::Kind>(from[kKind]),
                      from[kEpoch],
                      {from[kBatch], {from[kFile], {from[kOffset], from[kLine]}}}};
    if (from[kFiles] != identity.values<const uint64_t>()[0]) at.other_files = from[kFiles];
    auto [batch, outputs] = batches_.read(
        files.values<const TString>()[0].view(), [&] { return planner_of(files, from); }, at,
        number.values<const uint64_t>()[0]);
    if (!batch && !outputs) outputs = outputs_by_schema(SchemaData::of(schema_), options_.on_error);

    const FilePosition& stream = at.position.stream;
    const std::array<uint64_t, kCursorSize> after = {static_cast<uint64_t>(at.kind),
                                                     from[kFiles],
                                                     from[kSchema],
                                                     from[kOptions],
                                                     at.epoch,
                                                     at.position.batch,
                                                     stream.file,
                                                     stream.text.offset,
                                                     stream.text.line,
                                                     batch ? 1U : 0U};
    call.add(std::bit_cast<std::array<int64_t, kCursorSize>>(after));
    if (!batch) batch = empty_batch(outputs, options_.on_error, options_.choice);
    call.add(*batch, stacked_);
  }

 private:
  // TensorFlow makes a kernel for each iterator, so planners are shared to keep their index.
  [[nodiscard]] std::shared_ptr<SharedPlanner> planner_of(const Tensor& files,
                                                          std::span<const uint64_t> cursor) const {
    const std::vector<std::string_view> paths = files.strings();
    const auto make = [&] {
      return Planner(inputs_at(paths), schema_, options_, {.zlib = zlib_}, mixture_);
    };
    if (!is_counted_) return std::make_shared<SharedPlanner>(make());
    std::string key =
        concat(cursor[kFiles], ' ', cursor[kSchema], ' ', cursor[kOptions], ' ', options_.threads,
               ' ', options_.choice.group_length.value_or(0), ' ', int{zlib_}, options_.index);
    for (const std::string_view path : paths) key += concat('\0', path);
    return SharedPlanner::find(key, make);
  }

  Schema schema_;
  ReadOptions options_;
  Mixture mixture_;
  bool zlib_;
  bool stacked_;
  bool is_counted_;
  NumberedBatches batches_;
};

}  // namespace

extern "C" ROWCAST_API void rowcast_lend_stores(StoreCall call) { lend_stores(call); }

OpDefinition read_op() {
  return {"RowcastRead",
          {"files: string", "identity: int64", "cursor: int64", "batch: int64"},
          {"next_cursor: int64", "outputs: output_types"},
          {"schema: string",
           "output_types: list(type) >= 1",
           "batch_size: int >= 1",
           "shuffle: bool = false",
           "seed: int = 0",
           "rank: int >= 0 = 0",
           "world: int >= 0 = 0",
           "drop_remainder: bool = false",
           "on_error: {'raise', 'skip', 'mask'} = 'raise'",
           "threads: int >= 0 = 0",
           "zlib: bool = false",
           "warn_of_header: bool = true",
           "num_batches: int = -1",
           "open_passes: int >= 1 = 2",
           "index: string = ''",
           "shuffle_block: int >= 0 = 0",
           "shuffle_window: int >= 0 = 0",
           "split: list(int) = []",
           "mix: list(int) = []",
           "mix_rows: int >= 0 = 0",
           "state: string = ''",
           "stacked: bool = false",
           "choice: string = ''"},
          [](TF_ShapeInferenceContext* context, TF_Status* status) {
            api.ShapeInferenceContextSetUnknownShape(context, status);
          },
          make_kernel<ReadKernel>};
}

OpDefinition read_with_words_op() {
  return with_words(read_op(), "RowcastReadWithWords", make_kernel<WithWords<ReadKernel, 4>>);
}

}  // namespace rowcast::tensorflow
