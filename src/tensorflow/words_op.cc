// RowcastWords: a vocabulary that this process holds, as a tensor over the same memory.
#include "base/word_table.h"
#include "tensorflow/op.h"

namespace rowcast::tensorflow {
namespace {

class WordsKernel : public Kernel {
 public:
  explicit WordsKernel(const Attributes& /*attributes*/) {}

  void compute(Call& call) override {
    const Tensor keys = call.input(0);
    const WordTable::Shared table = keys.size() == 1 ? WordTable::held(keys.strings()[0]) : nullptr;
    if (!table) throw std::invalid_argument("this process holds no such vocabulary");
    const std::string_view packed = table->packed();
    call.add({.dtype = DType::uint8,
              .length = packed.size(),
              .values = {table, const_cast<char*>(packed.begin())}},
             std::array<int64_t, 1>{std::ssize(packed)});
  }
};

}  // namespace

OpDefinition words_op() {
  return {"RowcastWords",
          {"key: string"},
          {"words: uint8"},
          {},
          api.ShapeInferenceContextSetUnknownShape,
          make_kernel<WordsKernel>};
}

}  // namespace rowcast::tensorflow
