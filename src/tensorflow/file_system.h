// Paths with a scheme. The C API has no file system, so rowcast.tensorflow lends TensorFlow's.
#pragma once

#include <memory>
#include <string>

#include "io/input.h"

namespace rowcast::tensorflow {

/// A local path is read directly.
std::shared_ptr<Input> input_for(const std::string& path);

}  // namespace rowcast::tensorflow
