// Fextract: lines to features, a label and a weight.
#include "tensorflow/fextract.h"
#include "tensorflow/op.h"

namespace rowcast::tensorflow {
namespace {

class FextractKernel : public Kernel {
 public:
  explicit FextractKernel(const Attributes& attributes)
      : extractor_(attributes.integer("num_features")) {}

  void compute(Call& call) override {
    const Tensor lines = call.lines();
    call.add(extractor_.decode(lines.strings()));
  }

 private:
  FeatureExtractor extractor_;
};

void infer_fextract_shapes(TF_ShapeInferenceContext* context, TF_Status* status) {
  const Shape lines = first_input_shape(context, true, status);
  for (int output = 0; output < 3 && static_cast<Code>(api.GetCode(status)) == Code::ok; ++output) {
    // A size of -1 is unknown: shape functions cannot read num_features.
    const Shape shape(api.ShapeInferenceContextVectorFromSize(context, output == 0 ? SIZE_MAX : 1),
                      api.DeleteShapeHandle);
    api.ShapeInferenceContextConcatenateShapes(context, lines.get(), shape.get(), shape.get(),
                                               status);
    api.ShapeInferenceContextSetOutput(context, output, shape.get(), status);
  }
}

}  // namespace

OpDefinition fextract_op() {
  return {"Fextract",
          {"lines: string"},
          {"feature: float", "label: float", "weight: float"},
          {"num_features: int >= 1 = 1976"},
          infer_fextract_shapes,
          make_kernel<FextractKernel>};
}

}  // namespace rowcast::tensorflow
