// RowcastDecode: lines to tensors, by a schema.
#include <chrono>
#include <mutex>

#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "decode/lines.h"
#include "tensorflow/op.h"

namespace rowcast::tensorflow {
namespace {

class DecodeKernel : public Kernel {
 public:
  struct Settings {
    explicit Settings(const Attributes& attributes)
        : on_error(attributes.on_error()),
          trust(attributes.flag("is_request") ? Trust::request : Trust::own) {}
    OnError on_error;
    Trust trust;
  };

  DecodeKernel(const Schema& schema, Settings settings)
      : on_error_(settings.on_error), decoder_(schema, on_error_, settings.trust) {}
  explicit DecodeKernel(const Attributes& attributes)
      : DecodeKernel(Schema::from_json(attributes.text("schema")), Settings(attributes)) {}

  ~DecodeKernel() override {
    if (unreported_.count != 0) warn(summarize(unreported_, on_error_));
  }

  void compute(Call& call) override {
    const Tensor lines = call.lines();
    ErrorReport errors;
    // A masked row is reported by "valid".
    call.add(decoder_.decode(lines.strings(), on_error_ == OnError::skip ? &errors : nullptr));
    if (errors.count != 0) report(errors);
  }

 private:
  using Clock = std::chrono::steady_clock;

  // The op cannot see where a dataset ends, so it warns at once and then at intervals.
  void report(const ErrorReport& errors) {
    const std::scoped_lock lock(mutex_);
    merge_errors(unreported_, errors);
    if (Clock::now() < next_warning_) return;
    warn(summarize(std::exchange(unreported_, {}), on_error_));
    next_warning_ = Clock::now() + std::chrono::seconds(10);
  }

  OnError on_error_;
  LineDecoder decoder_;
  std::mutex mutex_;
  ErrorReport unreported_;
  Clock::time_point next_warning_;
};

// Shape functions cannot read the schema, so Python sets the static shapes.
void infer_decode_shapes(TF_ShapeInferenceContext* context, TF_Status* status) {
  api.ShapeInferenceContextSetUnknownShape(context, status);
  first_input_shape(context, true, status);
}

}  // namespace

OpDefinition decode_op() {
  return {"RowcastDecode",
          {"lines: string"},
          {"outputs: output_types"},
          {"schema: string", "on_error: {'raise', 'skip', 'mask'} = 'raise'",
           "output_types: list(type) >= 1", "is_request: bool = false"},
          infer_decode_shapes,
          make_kernel<DecodeKernel>};
}

OpDefinition decode_with_words_op() {
  return with_words(decode_op(), "RowcastDecodeWithWords", make_kernel<WithWords<DecodeKernel, 1>>);
}

}  // namespace rowcast::tensorflow
