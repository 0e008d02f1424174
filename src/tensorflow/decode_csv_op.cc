// RowcastDecodeCsv: tf.io.decode_csv's arguments as a schema in TensorFlow's grammar.
#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "decode/lines.h"
#include "schema/dtype.h"
#include "tensorflow/op.h"
#include "tensorflow/tstring.h"

namespace rowcast::tensorflow {
namespace {

struct Default {
  DType dtype;
  std::optional<std::string> bytes;  ///< The element's raw bytes, so that NaN equals NaN.

  bool operator==(const Default&) const = default;
};

Default default_of(const Tensor& tensor, size_t field) {
  if (api.NumDims(tensor.get()) > 1) {
    throw std::invalid_argument("Each record default should be at most rank 1");
  }
  if (tensor.size() > 1) {
    throw std::invalid_argument(concat("There should only be 1 default per field but field ", field,
                                       " has ", tensor.size()));
  }
  const auto found = static_cast<DType>(
      std::ranges::find(kDataTypes, api.TensorType(tensor.get())) - std::begin(kDataTypes));
  const DType dtype = is_string(found) ? DType::bytes : found;
  if (tensor.size() == 0) return {dtype};
  if (dtype == DType::bytes) return {dtype, std::string(tensor.values<const TString>()[0].view())};
  return {dtype,
          std::string(static_cast<const char*>(api.TensorData(tensor.get())), size_of(dtype))};
}

template <class Element, class Wide>
Value read_as(const std::string& bytes) {
  Element element = 0;
  std::memcpy(&element, bytes.data(), sizeof element);
  return Wide{element};
}

Value value_of(DType dtype, const std::string& bytes) {
  if (dtype == DType::bytes) return bytes;
  if (dtype == DType::float32) return read_as<float, double>(bytes);
  if (dtype == DType::float64) return read_as<double, double>(bytes);
  return dtype == DType::int32 ? read_as<int32_t, int64_t>(bytes)
                               : read_as<int64_t, int64_t>(bytes);
}

class DecodeCsvKernel : public Kernel {
 public:
  explicit DecodeCsvKernel(const Attributes& attributes)
      : na_value_(attributes.text("na_value")), selected_(attributes.integers("select_cols")) {
    const std::string delimiter = attributes.text("field_delim");
    if (delimiter.size() != 1) throw std::invalid_argument("field_delim should be only 1 char");
    dialect_ = {.delimiter = delimiter[0], .quote = attributes.flag("use_quote_delim") ? "\"" : ""};
    if (std::ranges::adjacent_find(selected_, std::greater_equal()) != selected_.end() ||
        (!selected_.empty() && selected_[0] < 0)) {
      throw std::invalid_argument("select_cols should be non-negative and strictly increasing");
    }
  }

  void compute(Call& call) override {
    std::vector<Default> defaults;
    defaults.reserve(call.inputs());
    for (int i = 1; i < call.inputs(); ++i) defaults.push_back(default_of(call.input(i), i - 1));
    const std::shared_ptr<const Compiled> compiled = compiled_for(std::move(defaults));
    const Tensor records = call.input(0);
    const ColumnBatch batch = compiled->decoder.decode(records.strings(), nullptr);
    const std::vector<int64_t> shape = records.shape();
    for (const ColumnData& column : batch.columns) call.add(column, shape);
  }

 private:
  struct Compiled {
    std::vector<Default> defaults;
    LineDecoder decoder;
  };

  // Defaults are inputs, but seldom change between calls, so the last decoder is cached.
  std::shared_ptr<const Compiled> compiled_for(std::vector<Default> defaults) {
    const std::scoped_lock lock(mutex_);
    if (last_ && last_->defaults == defaults) return last_;
    if (!selected_.empty() && selected_.size() != defaults.size()) {
      throw std::invalid_argument("select_cols should match output size");
    }
    SchemaData data{
        .dialect = dialect_, .grammar = Grammar::decode_csv, .open_ended = !selected_.empty()};
    for (size_t i = 0; i < defaults.size(); ++i) {
      const auto& [dtype, bytes] = defaults[i];
      Field& field = data.fields.emplace_back();
      field.name = std::to_string(i);
      field.kind = dtype == DType::bytes ? Field::Kind::text : Field::Kind::number;
      field.columns = Column(selected_.empty() ? static_cast<int64_t>(i) : selected_[i]);
      field.dtype = dtype;
      if (bytes) field.default_value = value_of(dtype, *bytes);
      if (!na_value_.empty()) field.na = {na_value_};
    }
    return last_ = std::make_shared<const Compiled>(
               Compiled{std::move(defaults), {SchemaData::make(std::move(data)), OnError::raise}});
  }

  std::string na_value_;
  std::vector<int64_t> selected_;
  Dialect dialect_;
  std::mutex mutex_;
  std::shared_ptr<const Compiled> last_;
};

void infer_csv_shapes(TF_ShapeInferenceContext* context, TF_Status* status) {
  const Shape records = first_input_shape(context, false, status);
  for (int output = 0; output + 1 < api.ShapeInferenceContextNumInputs(context); ++output) {
    api.ShapeInferenceContextSetOutput(context, output, records.get(), status);
  }
}

}  // namespace

OpDefinition decode_csv_op() {
  return {
      "RowcastDecodeCsv",
      {"records: string", "record_defaults: OUT_TYPE"},
      {"output: OUT_TYPE"},
      {"OUT_TYPE: list({float, double, int32, int64, string}) >= 1", "field_delim: string = ','",
       "use_quote_delim: bool = true", "na_value: string = ''", "select_cols: list(int) = []"},
      infer_csv_shapes,
      make_kernel<DecodeCsvKernel>};
}

}  // namespace rowcast::tensorflow
