// The few functions of TensorFlow's C API that the ops use, declared here and found at load time,
// so that one binary built without TensorFlow serves every release of it.
// A test compiles this file against the installed TensorFlow's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

struct TF_DimensionHandle;
struct TF_KernelBuilder;
struct TF_OpDefinitionBuilder;
struct TF_OpKernelConstruction;
struct TF_OpKernelContext;
struct TF_ShapeHandle;
struct TF_ShapeInferenceContext;
struct TF_Tensor;

#ifndef ROWCAST_TENSORFLOW_HEADERS
struct TF_Status;
enum TF_DataType : unsigned {};
enum TF_Code : unsigned {};
#endif

// X(result, name, parameters)
// clang-format off
#define ROWCAST_TENSORFLOW_FUNCTIONS(X) \
  X(TF_Status*, NewStatus, ()) \
  X(void, DeleteStatus, (TF_Status*)) \
  X(void, SetStatus, (TF_Status*, TF_Code, const char*)) \
  X(TF_Code, GetCode, (const TF_Status*)) \
  X(const char*, Message, (const TF_Status*)) \
  X(TF_OpDefinitionBuilder*, NewOpDefinitionBuilder, (const char*)) \
  X(void, OpDefinitionBuilderAddInput, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, OpDefinitionBuilderAddOutput, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, OpDefinitionBuilderAddAttr, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, OpDefinitionBuilderSetShapeInferenceFunction, (TF_OpDefinitionBuilder*, void (*)(TF_ShapeInferenceContext*, TF_Status*))) \
  X(void, RegisterOpDefinition, (TF_OpDefinitionBuilder*, TF_Status*)) \
  X(TF_ShapeHandle*, NewShapeHandle, ()) \
  X(void, DeleteShapeHandle, (TF_ShapeHandle*)) \
  X(int64_t, ShapeInferenceContextNumInputs, (TF_ShapeInferenceContext*)) \
  X(void, ShapeInferenceContextGetInput, (TF_ShapeInferenceContext*, int, TF_ShapeHandle*, TF_Status*)) \
  X(void, ShapeInferenceContextSetOutput, (TF_ShapeInferenceContext*, int, TF_ShapeHandle*, TF_Status*)) \
  X(void, ShapeInferenceContextWithRank, (TF_ShapeInferenceContext*, TF_ShapeHandle*, int64_t, TF_ShapeHandle*, TF_Status*)) \
  X(TF_ShapeHandle*, ShapeInferenceContextVectorFromSize, (TF_ShapeInferenceContext*, size_t)) \
  X(void, ShapeInferenceContextConcatenateShapes, (TF_ShapeInferenceContext*, TF_ShapeHandle*, TF_ShapeHandle*, TF_ShapeHandle*, TF_Status*)) \
  X(void, ShapeInferenceContextSetUnknownShape, (TF_ShapeInferenceContext*, TF_Status*)) \
  X(TF_KernelBuilder*, NewKernelBuilder, (const char*, const char*, void* (*)(TF_OpKernelConstruction*), void (*)(void*, TF_OpKernelContext*), void (*)(void*))) \
  X(void, RegisterKernelBuilder, (const char*, TF_KernelBuilder*, TF_Status*)) \
  X(void, OpKernelConstruction_Failure, (TF_OpKernelConstruction*, TF_Status*)) \
  X(void, OpKernelConstruction_GetAttrSize, (TF_OpKernelConstruction*, const char*, int32_t*, int32_t*, TF_Status*)) \
  X(void, OpKernelConstruction_GetAttrString, (TF_OpKernelConstruction*, const char*, char*, size_t, TF_Status*)) \
  X(void, OpKernelConstruction_GetAttrInt64, (TF_OpKernelConstruction*, const char*, int64_t*, TF_Status*)) \
  X(void, OpKernelConstruction_GetAttrInt64List, (TF_OpKernelConstruction*, const char*, int64_t*, int, TF_Status*)) \
  X(void, OpKernelConstruction_GetAttrBool, (TF_OpKernelConstruction*, const char*, unsigned char*, TF_Status*)) \
  X(void, OpKernelContext_Failure, (TF_OpKernelContext*, TF_Status*)) \
  X(int, NumInputs, (TF_OpKernelContext*)) \
  X(int, NumOutputs, (TF_OpKernelContext*)) \
  X(void, GetInput, (TF_OpKernelContext*, int, TF_Tensor**, TF_Status*)) \
  X(void, SetOutput, (TF_OpKernelContext*, int, const TF_Tensor*, TF_Status*)) \
  X(TF_DataType, ExpectedOutputDataType, (TF_OpKernelContext*, int)) \
  X(TF_Tensor*, AllocateOutput, (TF_OpKernelContext*, int, TF_DataType, const int64_t*, int, size_t, TF_Status*)) \
  X(TF_Tensor*, NewTensor, (TF_DataType, const int64_t*, int, void*, size_t, void (*)(void*, size_t, void*), void*)) \
  X(void, DeleteTensor, (TF_Tensor*)) \
  X(TF_DataType, TensorType, (const TF_Tensor*)) \
  X(int, NumDims, (const TF_Tensor*)) \
  X(int64_t, Dim, (const TF_Tensor*, int)) \
  X(int64_t, TensorElementCount, (const TF_Tensor*)) \
  X(void*, TensorData, (const TF_Tensor*))
// clang-format on

namespace rowcast::tensorflow {

struct Api {
#define ROWCAST_DECLARE(result, name, parameters) result(*name) parameters;  // NOLINT
  ROWCAST_TENSORFLOW_FUNCTIONS(ROWCAST_DECLARE)
#undef ROWCAST_DECLARE
};

extern Api api;

/// Fills `api` from the TensorFlow in this process. Returns an error message, or "" on success.
std::string load_api();

enum class Code : uint8_t {
  ok = 0,
  invalid_argument = 3,
  not_found = 5,
  permission_denied = 7,
  resource_exhausted = 8,
  failed_precondition = 9,
  internal = 13,
  data_loss = 15,
};

/// TF_DataType's value for each rowcast::DType, in its order.
inline constexpr unsigned kDataTypes[] = {19, 1, 2, 6, 5, 3, 9, 4, 17, 22, 23, 10, 7, 7};

}  // namespace rowcast::tensorflow
