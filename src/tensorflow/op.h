// C++ wrappers for TensorFlow's C API: attributes, tensors, errors, and registration.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "column/column.h"
#include "rowcast/error.h"
#include "tensorflow/c_api.h"

namespace rowcast::tensorflow {

/// Fails an op with this code.
struct Failure : std::runtime_error {
  Failure(Code status, const std::string& message) : std::runtime_error(message), code(status) {}
  Code code;
};

class Status {
 public:
  [[nodiscard]] TF_Status* get() const { return status_.get(); }
  /// Throws Failure unless the last call went well.
  void check() const;

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{api.NewStatus(), api.DeleteStatus};
};

class Attributes {
 public:
  explicit Attributes(TF_OpKernelConstruction* construction) : construction_(construction) {}

  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] int64_t integer(const char* name) const;
  [[nodiscard]] std::vector<int64_t> integers(const char* name) const;
  [[nodiscard]] bool flag(const char* name) const;
  [[nodiscard]] OnError on_error() const;

 private:
  TF_OpKernelConstruction* construction_;
  Status status_;
};

class Tensor {
 public:
  explicit Tensor(TF_Tensor* tensor) : tensor_(tensor, api.DeleteTensor) {}

  [[nodiscard]] TF_Tensor* get() const { return tensor_.get(); }
  [[nodiscard]] std::vector<int64_t> shape() const;
  [[nodiscard]] size_t size() const { return api.TensorElementCount(get()); }
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    return {static_cast<T*>(api.TensorData(get())), size()};
  }
  [[nodiscard]] std::vector<std::string_view> strings() const;

 private:
  std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)> tensor_;
};

/// One run of an op. Outputs are added in order.
class Call {
 public:
  explicit Call(TF_OpKernelContext* context) : context_(context) {}

  [[nodiscard]] int inputs() const { return api.NumInputs(context_); }
  [[nodiscard]] Tensor input(int index) const;
  /// The first input, which must have rank 1.
  [[nodiscard]] Tensor lines() const;

  /// Makes a schema from its outline. It reads the vocabularies from the inputs, `first` onwards,
  /// only if the process does not hold them already.
  [[nodiscard]] Schema schema_with_words(std::string_view outline, int first) const;

  /// Numbers are not copied.
  void add(const ColumnData& values, std::span<const int64_t> shape);
  /// A ragged output becomes two tensors: its values, then its row splits. A sparse one has its
  /// indices first. With `stacked`, outputs of one number a row come first, in one tensor a dtype.
  void add(const ColumnBatch& batch, bool stacked = false);
  void add(std::span<const int64_t> values);

 private:
  TF_DataType next_type(DType dtype);
  void add_stacks(const ColumnBatch& batch);

  TF_OpKernelContext* context_;
  Status status_;
  int next_output_ = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  /// May be called from several threads at once.
  virtual void compute(Call& call) = 0;
};

/// Wraps `SomeKernel` for an op whose schema attribute is an outline, without large vocabularies.
/// Those are its inputs from `kFirstWords` on, so the kernel is made at the first call.
template <class SomeKernel, int kFirstWords>
class WithWords : public Kernel {
 public:
  explicit WithWords(const Attributes& attributes)
      : outline_(attributes.text("schema")), settings_(attributes) {}

  void compute(Call& call) override {
    std::unique_lock lock(mutex_);
    if (!kernel_) kernel_.emplace(call.schema_with_words(outline_, kFirstWords), settings_);
    lock.unlock();
    kernel_->compute(call);
  }

 private:
  std::string outline_;
  SomeKernel::Settings settings_;
  std::mutex mutex_;
  std::optional<SomeKernel> kernel_;
};

/// A name, inputs, outputs and attributes are stored in SavedModels: never change a released one.
struct OpDefinition {
  const char* name;
  std::vector<const char*> inputs;
  std::vector<const char*> outputs;
  std::vector<const char*> attributes;
  void (*infer_shapes)(TF_ShapeInferenceContext*, TF_Status*);
  void* (*make_kernel)(TF_OpKernelConstruction*);
};

void* guarded_make(TF_OpKernelConstruction* construction, Kernel* (*make)(const Attributes&));

template <class SomeKernel>
void* make_kernel(TF_OpKernelConstruction* construction) {
  return guarded_make(construction, [](const Attributes& attributes) -> Kernel* {
    return new SomeKernel(attributes);
  });
}

/// A variant of the op that takes large vocabularies as inputs, since TensorFlow copies attributes
/// many times.
OpDefinition with_words(OpDefinition op, const char* name, void* (*make)(TF_OpKernelConstruction*));

void register_op(const OpDefinition& op);

using Shape = std::unique_ptr<TF_ShapeHandle, void (*)(TF_ShapeHandle*)>;

/// The first input's shape. Sets `status` if it is known not to have rank 1 and `as_lines` is set.
Shape first_input_shape(TF_ShapeInferenceContext* context, bool as_lines, TF_Status* status);

/// Writes to standard error, since the C API has no logging that every release keeps.
void warn(std::string_view message);

OpDefinition decode_op();
OpDefinition fextract_op();
OpDefinition decode_csv_op();
OpDefinition read_op();
OpDefinition words_op();
OpDefinition decode_with_words_op();
OpDefinition read_with_words_op();

}  // namespace rowcast::tensorflow
