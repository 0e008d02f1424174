#include "tensorflow/op.h"

#include <cerrno>
#include <cstdio>

#include "base/float_mode.h"
#include "base/text.h"
#include "column/tensors.h"
#include "schema/dtype.h"
#include "schema/schema_data.h"
#include "tensorflow/tstring.h"

namespace rowcast::tensorflow {
namespace {

Code code_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return failure->code;
  if (const auto* file = dynamic_cast<const FileError*>(&error)) {
    return file->code() == ENOENT   ? Code::not_found
           : file->code() == ENOSYS ? Code::failed_precondition
           : file->code() == EACCES ? Code::permission_denied
                                    : Code::data_loss;
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return Code::resource_exhausted;
  const bool bad_input = dynamic_cast<const DecodeError*>(&error) != nullptr ||
                         dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
  return bad_input ? Code::invalid_argument : Code::internal;
}

bool is_one_number(const ColumnData& column) { return column.children.empty() && !column.text; }

// No exception may cross into TensorFlow.
template <class Context, class Work>
void guard(Context* context, void (*fail)(Context*, TF_Status*), Work work) {
  try {
    const StandardFloats floats;
    work();
  } catch (const std::exception& error) {
    const Status status;
    const std::string message = is_utf8(error.what()) ? error.what() : printable(error.what());
    api.SetStatus(status.get(), static_cast<TF_Code>(code_of(error)), message.c_str());
    fail(context, status.get());
  }
}

void compute(void* kernel, TF_OpKernelContext* context) {
  guard(context, api.OpKernelContext_Failure, [&] {
    Call call(context);
    static_cast<Kernel*>(kernel)->compute(call);
  });
}

}  // namespace

void Status::check() const {
  const auto code = static_cast<Code>(api.GetCode(get()));
  if (code != Code::ok) throw Failure(code, api.Message(get()));
}

std::string Attributes::text(const char* name) const {
  int32_t count = 0;
  int32_t size = 0;
  api.OpKernelConstruction_GetAttrSize(construction_, name, &count, &size, status_.get());
  status_.check();
  std::string value(size, '\0');
  if (size != 0)
    api.OpKernelConstruction_GetAttrString(construction_, name, value.data(), value.size(),
                                           status_.get());
  status_.check();
  return value;
}

int64_t Attributes::integer(const char* name) const {
  int64_t value = 0;
  api.OpKernelConstruction_GetAttrInt64(construction_, name, &value, status_.get());
  status_.check();
  return value;
}

std::vector<int64_t> Attributes::integers(const char* name) const {
  int32_t count = 0;
  int32_t size = 0;
  api.OpKernelConstruction_GetAttrSize(construction_, name, &count, &size, status_.get());
  status_.check();
  std::vector<int64_t> values(std::max(count, 0));
  if (count > 0)
    api.OpKernelConstruction_GetAttrInt64List(construction_, name, values.data(), count,
                                              status_.get());
  status_.check();
  return values;
}

bool Attributes::flag(const char* name) const {
  unsigned char value = 0;
  api.OpKernelConstruction_GetAttrBool(construction_, name, &value, status_.get());
  status_.check();
  return value != 0;
}

OnError Attributes::on_error() const {
  const std::string name = text("on_error");
  return name == "skip" ? OnError::skip : name == "mask" ? OnError::mask : OnError::raise;
}

std::vector<int64_t> Tensor::shape() const {
  std::vector<int64_t> dims(api.NumDims(get()));
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = api.Dim(get(), static_cast<int>(i));
  return dims;
}

std::vector<std::string_view> Tensor::strings() const {
  std::vector<std::string_view> views;
  views.reserve(size());
  for (const TString& string : values<const TString>()) views.push_back(string.view());
  return views;
}

Tensor Call::input(int index) const {
  TF_Tensor* tensor = nullptr;
  api.GetInput(context_, index, &tensor, status_.get());
  status_.check();
  return Tensor(tensor);
}

Tensor Call::lines() const {
  Tensor tensor = input(0);
  if (const int rank = api.NumDims(tensor.get()); rank != 1) {
    throw std::invalid_argument(
        concat("lines must have rank 1, not rank ", rank, "; call batch() before map()"));
  }
  return tensor;
}

Schema Call::schema_with_words(std::string_view outline, int first) const {
  try {
    return Schema::from_json(outline);
  } catch (const std::invalid_argument&) {
    // An outline finds a vocabulary only while something holds it, so hold them and try again.
    Tables tables;
    for (int i = first; i < inputs(); ++i) {
      const Tensor words = input(i);
      tables.push_back(WordTable::unpack({words.values<const char>().data(), words.size()}));
    }
    return Schema::from_json(outline);
  }
}

TF_DataType Call::next_type(DType dtype) {
  const auto type = static_cast<TF_DataType>(kDataTypes[static_cast<size_t>(dtype)]);
  if (next_output_ >= api.NumOutputs(context_) ||
      api.ExpectedOutputDataType(context_, next_output_) != type) {
    throw std::invalid_argument("the op's output_types do not match its schema");
  }
  return type;
}

void Call::add(const ColumnData& values, std::span<const int64_t> shape) {
  const DType dtype = values.dtype;
  const TF_DataType type = next_type(dtype);
  const auto rank = static_cast<int>(shape.size());
  if (is_string(dtype)) {
    const Tensor tensor(api.AllocateOutput(context_, next_output_++, type, shape.data(), rank,
                                           values.length * sizeof(TString), status_.get()));
    status_.check();
    const Texts texts = values.texts();
    for (size_t i = 0; TString& string : tensor.values<TString>()) string.assign(texts[i++]);
    return;
  }
  const auto release = [](void*, size_t, void* owner) {
    delete static_cast<std::shared_ptr<void>*>(owner);
  };
  const Tensor tensor(api.NewTensor(type, shape.data(), rank, values.values.get(),
                                    values.length * size_of(dtype), release,
                                    new std::shared_ptr<void>(values.values)));
  api.SetOutput(context_, next_output_++, tensor.get(), status_.get());
  status_.check();
}

void Call::add_stacks(const ColumnBatch& batch) {
  std::vector<std::pair<DType, std::vector<const char*>>> stacks;
  for (const ColumnData& column : batch.columns) {
    if (!is_one_number(column)) continue;
    const auto own = std::ranges::find_if(
        stacks, [&](const auto& stack) { return stack.first == column.dtype; });
    (own != stacks.end() ? *own : stacks.emplace_back(column.dtype, 0))
        .second.push_back(column.values.get());
  }
  for (const auto& [dtype, arrays] : stacks) {
    const size_t bytes = batch.rows * size_of(dtype);
    const std::shared_ptr<char> memory = allocate_from_pool(arrays.size() * bytes);
    for (size_t i = 0; i < arrays.size(); ++i)
      std::copy_n(arrays[i], bytes, memory.get() + i * bytes);
    add({.dtype = dtype, .length = arrays.size() * batch.rows, .values = memory},
        std::array<int64_t, 2>{std::ssize(arrays), static_cast<int64_t>(batch.rows)});
  }
}

void Call::add(const ColumnBatch& batch, bool stacked) {
  if (stacked) add_stacks(batch);
  for (const ColumnData& column : batch.columns) {
    if (stacked && is_one_number(column)) continue;
    for_each_tensor(column, [this](const ColumnData& values, auto shape) { add(values, shape); });
  }
}

void Call::add(std::span<const int64_t> values) {
  const auto size = static_cast<int64_t>(values.size());
  const TF_DataType type = next_type(DType::int64);
  const Tensor tensor(api.AllocateOutput(context_, next_output_++, type, &size, 1,
                                         values.size_bytes(), status_.get()));
  status_.check();
  std::ranges::copy(values, tensor.values<int64_t>().begin());
}

void* guarded_make(TF_OpKernelConstruction* construction, Kernel* (*make)(const Attributes&)) {
  Kernel* kernel = nullptr;
  guard(construction, api.OpKernelConstruction_Failure,
        [&] { kernel = make(Attributes(construction)); });
  return kernel;
}

OpDefinition with_words(OpDefinition op, const char* name,
                        void* (*make)(TF_OpKernelConstruction*)) {
  op.name = name;
  op.inputs.push_back("words: N * uint8");
  op.attributes.push_back("N: int >= 1");
  op.make_kernel = make;
  return op;
}

void register_op(const OpDefinition& op) {
  const Status status;
  TF_OpDefinitionBuilder* builder = api.NewOpDefinitionBuilder(op.name);
  for (const char* input : op.inputs) api.OpDefinitionBuilderAddInput(builder, input);
  for (const char* output : op.outputs) api.OpDefinitionBuilderAddOutput(builder, output);
  for (const char* attribute : op.attributes) api.OpDefinitionBuilderAddAttr(builder, attribute);
  api.OpDefinitionBuilderSetShapeInferenceFunction(builder, op.infer_shapes);
  api.RegisterOpDefinition(builder, status.get());
  status.check();
  const auto drop = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
  api.RegisterKernelBuilder(
      op.name, api.NewKernelBuilder(op.name, "CPU", op.make_kernel, compute, drop), status.get());
  status.check();
}

Shape first_input_shape(TF_ShapeInferenceContext* context, bool as_lines, TF_Status* status) {
  Shape shape(api.NewShapeHandle(), api.DeleteShapeHandle);
  api.ShapeInferenceContextGetInput(context, 0, shape.get(), status);
  if (as_lines) api.ShapeInferenceContextWithRank(context, shape.get(), 1, shape.get(), status);
  return shape;
}

void warn(std::string_view message) {
  std::fprintf(stderr, "rowcast: warning: %.*s\n", static_cast<int>(message.size()),
               message.data());
}

}  // namespace rowcast::tensorflow
