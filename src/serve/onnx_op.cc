// The ONNX Runtime op ai.rowcast.Decode. Models store its name, attributes and order of outputs.
#include "column/tensors.h"
#include "decode/lines.h"
#include "rowcast/api.h"
#include "schema/dtype.h"
#include "schema/require.h"
#include "serve/onnx_api.h"

namespace rowcast::onnx {
namespace {

template <class Work>
Status* status_from(Api api, Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const DecodeError& error) {
    return api.get<CreateStatus>()(kInvalidArgument, error.what());
  } catch (const std::invalid_argument& error) {
    return api.get<CreateStatus>()(kInvalidArgument, error.what());
  } catch (const std::exception& error) {
    return api.get<CreateStatus>()(kFail, error.what());
  }
}

std::string attribute(Api api, const KernelInfo* info, const char* name) {
  size_t size = 0;  // Includes the final NUL.
  api.call<KernelInfoGetAttribute_string>(info, name, nullptr, &size);
  std::string text(size, '\0');
  api.call<KernelInfoGetAttribute_string>(info, name, text.data(), &size);
  text.pop_back();
  return text;
}

OnError policy_of(std::string_view name) {
  require(name == "raise" || name == "mask", R"(on_error must be "raise" or "mask")");
  return name == "mask" ? OnError::mask : OnError::raise;
}

int declared_type(Api api, const KernelInfo* info, size_t output) {
  TypeInfo* found = nullptr;
  api.call<KernelInfo_GetOutputTypeInfo>(info, output, &found);
  const std::unique_ptr<TypeInfo, ReleaseTypeInfo::Pointer> held(found, api.get<ReleaseTypeInfo>());
  const TensorInfo* tensor = nullptr;
  api.call<CastTypeInfoToTensorInfo>(found, &tensor);
  int type = kAnyType;
  if (tensor != nullptr) api.call<GetTensorElementType>(tensor, &type);
  return type;
}

class Kernel {
 public:
  Kernel(Api given, const KernelInfo* info)
      : api(given),
        decoder_(Schema::from_json(attribute(api, info, "schema")),
                 policy_of(attribute(api, info, "on_error")), Trust::request) {
    size_t declared = 0;
    api.call<KernelInfo_GetOutputCount>(info, &declared);
    const ColumnBatch blank = decoder_.decode({}, nullptr);
    size_t count = 0;
    for (size_t i = 0; i < blank.columns.size(); ++i) {
      first_tensors_.push_back(count);
      // The runtime sizes each tensor by the type that the model declares, so that must match.
      for_each_tensor(blank.columns[i], [&](const ColumnData& values, auto /*shape*/) {
        const size_t at = count++;
        require(at < declared && values.dtype != DType::bytes &&
                    declared_type(api, info, at) == kTypes[static_cast<size_t>(values.dtype)],
                "the node's outputs do not suit field ", shown((*blank.outputs)[i].name),
                "; make it with rowcast.onnx.export");
      });
    }
    require(count == declared, "the node has ", declared, " outputs, and its schema gives ", count);
  }

  void compute(KernelContext* context) const {
    const std::vector<std::string_view> lines = lines_of(context);
    const std::vector<Output>& outputs = *decoder_.outputs;
    const auto allocate = [&, next = size_t{0}](size_t bytes) mutable {
      const size_t i = next++;
      if (!is_decoded_in_place(outputs[i])) return allocate_from_pool(bytes);
      std::vector<int64_t> shape = {std::ssize(lines)};
      shape.insert(shape.end(), outputs[i].dims.begin(), outputs[i].dims.end());
      return std::shared_ptr<char>(std::shared_ptr<void>(),
                                   data_of(make_tensor(context, first_tensors_[i], shape)));
    };
    const ColumnBatch batch = decoder_.decode(lines, nullptr, allocate);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_decoded_in_place(outputs[i])) continue;
      size_t next = first_tensors_[i];
      for_each_tensor(batch.columns[i],
                      [&](const ColumnData& values, std::span<const int64_t> shape) {
                        copy(values, make_tensor(context, next++, shape));
                      });
    }
  }

  const Api api;

 private:
  static bool is_decoded_in_place(const Output& output) {
    return !output.ragged && !is_string(output.dtype);
  }

  std::vector<std::string_view> lines_of(KernelContext* context) const {
    const Tensor* input = nullptr;
    api.call<KernelContext_GetInput>(context, 0, &input);
    TensorInfo* info = nullptr;
    api.call<GetTensorTypeAndShape>(input, &info);
    const std::unique_ptr<TensorInfo, ReleaseTensorTypeAndShapeInfo::Pointer> held(
        info, api.get<ReleaseTensorTypeAndShapeInfo>());
    size_t count = 0;
    api.call<GetTensorShapeElementCount>(info, &count);
    decoder_.check_count(count);
    std::vector<std::string_view> lines(count);
    for (size_t i = 0; i < count; ++i) {
      size_t size = 0;
      api.call<GetStringTensorElementLength>(input, i, &size);
      // Resizing a string to its own size changes nothing, and is the only access without a copy.
      lines[i] = {string_of(const_cast<Tensor*>(input), i, size), size};
    }
    return lines;
  }

  Tensor* make_tensor(KernelContext* context, size_t number, std::span<const int64_t> shape) const {
    Tensor* tensor = nullptr;
    api.call<KernelContext_GetOutput>(context, number, shape.data(), shape.size(), &tensor);
    return tensor;
  }

  char* data_of(Tensor* tensor) const {
    void* data = nullptr;
    api.call<GetTensorMutableData>(tensor, &data);
    return static_cast<char*>(data);
  }

  char* string_of(Tensor* tensor, size_t index, size_t size) const {
    char* text = nullptr;
    api.call<GetResizedStringTensorElementBuffer>(tensor, index, size, &text);
    return text;
  }

  void copy(const ColumnData& values, Tensor* tensor) const {
    if (!values.text) {
      std::copy_n(values.values.get(), values.length * size_of(values.dtype), data_of(tensor));
      return;
    }
    const Texts texts = values.texts();
    for (size_t i = 0; i < texts.size(); ++i)
      std::ranges::copy(texts[i], string_of(tensor, i, texts[i].size()));
  }

  LineDecoder decoder_;
  std::vector<size_t> first_tensors_;  ///< The first tensor of each decoder output.
};

constexpr CustomOp kDecode = {
    .version = kApiVersion,
    .GetName = [](const CustomOp*) { return "Decode"; },
    .GetExecutionProviderType = [](const CustomOp*) { return "CPUExecutionProvider"; },
    .GetInputType = [](const CustomOp*, size_t) { return kStringType; },
    .GetInputTypeCount = [](const CustomOp*) { return size_t{1}; },
    .GetOutputType = [](const CustomOp*, size_t) { return kAnyType; },
    .GetOutputTypeCount = [](const CustomOp*) { return size_t{1}; },
    .KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); },
    .GetInputCharacteristic = [](const CustomOp*, size_t) { return kRequired; },
    .GetOutputCharacteristic = [](const CustomOp*, size_t) { return kVariadic; },
    .GetInputMemoryType = [](const CustomOp*, size_t) { return 0; },
    .GetVariadicInputMinArity = [](const CustomOp*) { return 1; },
    .GetVariadicInputHomogeneity = [](const CustomOp*) { return 1; },
    .GetVariadicOutputMinArity = [](const CustomOp*) { return 1; },
    .GetVariadicOutputHomogeneity = [](const CustomOp*) { return 0; },
    .CreateKernelV2 =
        [](const CustomOp*, const void* table, const KernelInfo* info, void** kernel) {
          return status_from(Api(table), [&] { *kernel = new Kernel(Api(table), info); });
        },
    .KernelComputeV2 =
        [](void* made, KernelContext* context) {
          const Kernel& kernel = *static_cast<Kernel*>(made);
          return status_from(kernel.api, [&] { kernel.compute(context); });
        }};

}  // namespace

/// ONNX Runtime looks for this name in a library of ops.
extern "C" ROWCAST_API Status* RegisterCustomOps(SessionOptions* options, const ApiBase* base) {
  const void* const table = base->GetApi(kApiVersion);
  if (table == nullptr)
    return Api(base->GetApi(1))
        .get<CreateStatus>()(kFail, "rowcast needs ONNX Runtime 1.16 or later");
  const Api api(table);
  return status_from(api, [&] {
    // The domain must outlive every session made with the options, so it is never released.
    Domain* domain = nullptr;
    api.call<CreateCustomOpDomain>("ai.rowcast", &domain);
    api.call<CustomOpDomain_Add>(domain, &kDecode);
    api.call<AddCustomOpDomain>(options, domain);
  });
}

}  // namespace rowcast::onnx
