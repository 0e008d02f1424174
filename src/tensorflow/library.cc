// Registers the ops while TensorFlow loads this library. It allows that at no other time.
#include "base/word_table.h"
#include "rowcast/api.h"
#include "tensorflow/op.h"

namespace rowcast::tensorflow {
namespace {

std::string register_ops() noexcept {
  std::string problem = load_api();
  try {
    if (problem.empty()) {
      for (const auto definition : {decode_op, fextract_op, decode_csv_op, read_op, words_op,
                                    decode_with_words_op, read_with_words_op})
        register_op(definition());
    }
  } catch (const std::exception& error) {
    problem = error.what();
  }
  if (!problem.empty()) warn(problem);
  return problem;
}

const std::string load_error = register_ops();

}  // namespace

extern "C" ROWCAST_API void rowcast_lend_words(WordTable::Finder finder) {
  WordTable::also_find_with(finder);
}

/// Why the ops are not registered, or "".
extern "C" ROWCAST_API const char* rowcast_load_error() { return load_error.c_str(); }

}  // namespace rowcast::tensorflow
