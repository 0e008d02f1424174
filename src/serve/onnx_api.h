// The part of ONNX Runtime's C interface that the op uses, so that building needs no ONNX Runtime.
//
// Its table of functions only grows, so a function has one place in every version. A test checks
// these places and layouts against the real header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace rowcast::onnx {

/// The version of ONNX Runtime 1.16, the first in which an op can return an error.
inline constexpr uint32_t kApiVersion = 16;

struct Status;
struct Domain;
struct SessionOptions;
struct KernelInfo;
struct KernelContext;
struct Tensor;
struct TypeInfo;
struct TensorInfo;
struct CustomOp;

enum ErrorCode : int { kFail = 1, kInvalidArgument = 2 };  // NOLINT(performance-enum-size)

template <size_t kItsPlace, class Signature>
struct Function {
  static constexpr size_t kPlace = kItsPlace;
  using Pointer = Signature*;
};

using CreateStatus = Function<0, Status*(ErrorCode, const char*)>;
using GetErrorMessage = Function<2, const char*(const Status*)>;
using CreateCustomOpDomain = Function<26, Status*(const char*, Domain**)>;
using CustomOpDomain_Add = Function<27, Status*(Domain*, const CustomOp*)>;
using AddCustomOpDomain = Function<28, Status*(SessionOptions*, Domain*)>;
using GetTensorMutableData = Function<51, Status*(Tensor*, void**)>;
using CastTypeInfoToTensorInfo = Function<55, Status*(const TypeInfo*, const TensorInfo**)>;
using GetTensorElementType = Function<60, Status*(const TensorInfo*, int*)>;
using GetTensorShapeElementCount = Function<64, Status*(const TensorInfo*, size_t*)>;
using GetTensorTypeAndShape = Function<65, Status*(const Tensor*, TensorInfo**)>;
using KernelInfoGetAttribute_string =
    Function<87, Status*(const KernelInfo*, const char*, char*, size_t*)>;
using KernelContext_GetInput = Function<90, Status*(const KernelContext*, size_t, const Tensor**)>;
using KernelContext_GetOutput =
    Function<91, Status*(KernelContext*, size_t, const int64_t*, size_t, Tensor**)>;
using ReleaseStatus = Function<93, void(Status*)>;
using ReleaseTypeInfo = Function<98, void(TypeInfo*)>;
using ReleaseTensorTypeAndShapeInfo = Function<99, void(TensorInfo*)>;
using GetStringTensorElementLength = Function<127, Status*(const Tensor*, size_t, size_t*)>;
using KernelInfo_GetOutputCount = Function<231, Status*(const KernelInfo*, size_t*)>;
using KernelInfo_GetOutputTypeInfo = Function<235, Status*(const KernelInfo*, size_t, TypeInfo**)>;
using GetResizedStringTensorElementBuffer = Function<252, Status*(Tensor*, size_t, size_t, char**)>;

class Api {
 public:
  explicit Api(const void* table) : table_(static_cast<void* const*>(table)) {}

  template <class Named>
  [[nodiscard]] typename Named::Pointer get() const {
    return reinterpret_cast<typename Named::Pointer>(table_[Named::kPlace]);
  }

  /// Calls a function, and throws if it returns an error status.
  template <class Named, class... Arguments>
  void call(Arguments... arguments) const {
    Status* const status = get<Named>()(arguments...);
    if (status == nullptr) return;
    const std::string message = get<GetErrorMessage>()(status);
    get<ReleaseStatus>()(status);
    throw std::runtime_error(message);
  }

 private:
  void* const* table_;
};

struct ApiBase {
  const void* (*GetApi)(uint32_t version);
};

/// The layout of OrtCustomOp, up to the last member of version 16.
struct CustomOp {
  uint32_t version;
  void* CreateKernel;
  const char* (*GetName)(const CustomOp*);
  const char* (*GetExecutionProviderType)(const CustomOp*);
  int (*GetInputType)(const CustomOp*, size_t);
  size_t (*GetInputTypeCount)(const CustomOp*);
  int (*GetOutputType)(const CustomOp*, size_t);
  size_t (*GetOutputTypeCount)(const CustomOp*);
  void* KernelCompute;
  void (*KernelDestroy)(void* kernel);
  int (*GetInputCharacteristic)(const CustomOp*, size_t);
  int (*GetOutputCharacteristic)(const CustomOp*, size_t);
  int (*GetInputMemoryType)(const CustomOp*, size_t);
  int (*GetVariadicInputMinArity)(const CustomOp*);
  int (*GetVariadicInputHomogeneity)(const CustomOp*);
  int (*GetVariadicOutputMinArity)(const CustomOp*);
  int (*GetVariadicOutputHomogeneity)(const CustomOp*);
  Status* (*CreateKernelV2)(const CustomOp*, const void* api, const KernelInfo*, void** kernel);
  Status* (*KernelComputeV2)(void* kernel, KernelContext*);
};

inline constexpr int kRequired = 0;
inline constexpr int kVariadic = 2;
inline constexpr int kAnyType = 0;
inline constexpr int kStringType = 8;
/// ONNX's numbers for the types, in the order of DType. Its strings are UTF-8, so it has no bytes.
inline constexpr int kTypes[] = {10, 1, 11, 3, 5, 6, 7, 2, 4, 12, 13, 9, kStringType, kAnyType};

}  // namespace rowcast::onnx
